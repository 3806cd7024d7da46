/** Drives the built interface in Chromium. `npm test` builds it first. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";

const onPath = (name: string) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));

/** Browser tests are skipped without one. A wrong CHROMIUM_PATH fails them. */
export const CHROMIUM =
  process.env.CHROMIUM_PATH || ["chromium", "chromium-browser", "google-chrome"].flatMap(onPath).find(existsSync);

const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const SLOW_MACHINE_MS = 60_000;

export async function startBrowser(origin: string) {
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: QUIET });
  return {
    close: () => browser.close(),
    /** A fresh profile. The test fails on a script error, a breach of the policy or a request to another origin. */
    async open(address: string, options: BrowserContextOptions = {}) {
      const context = await browser.newContext({ baseURL: origin, timezoneId: "UTC", ...options });
      context.setDefaultTimeout(SLOW_MACHINE_MS);
      const page = await context.newPage();
      const faults: string[] = [];
      const requests: string[] = [];
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("request", (request) => requests.push(request.url()));
      page.on("console", (message) => {
        if (message.type() === "error" && !message.text().startsWith("Failed to load")) faults.push(message.text());
      });
      onTestFinished(async () => {
        await context.close();
        expect([...faults, ...requests.filter((url) => !url.startsWith(`${origin}/`))]).toEqual([]);
      });
      await page.goto(address);
      return Object.assign(page, { requested: requests });
    },
  };
}

export type TestBrowser = Awaited<ReturnType<typeof startBrowser>>;

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const button = (page: Pick<Page, "getByRole">, name: string) => page.getByRole("button", { name, exact: true });
export const link = (page: Pick<Page, "getByRole">, name: string) => page.getByRole("link", { name, exact: true });

/** Replaces the editor's text. Typing over a selection would have Chromium add a style, which the policy refuses. */
export async function retype(page: Page, text: string) {
  await page.getByLabel("Signal file").press("Control+a");
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText(text);
}

/** Waits until nothing is loading. */
export async function settled(page: Page) {
  await page.locator("h1").waitFor();
  await page.locator('.skeleton, [aria-busy="true"]').first().waitFor({ state: "detached" });
}

/** What axe rates serious or critical, and a page that scrolls sideways. */
export async function accessibilityFaults(page: Page) {
  await settled(page);
  // The browser's own tools are exempt from the content security policy.
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>(
    "axe.run({ resultTypes: ['violations'], preload: false })",
  );
  const overflows = await page.evaluate<boolean>("document.documentElement.scrollWidth > innerWidth");
  return [
    ...violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
    ...(overflows ? ["wider than the screen"] : []),
  ];
}
