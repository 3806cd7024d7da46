import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { accessibilityFaults, CHROMIUM, startBrowser, type TestBrowser } from "../web/browser.js";
import { createProject, vitestReport } from "./project.js";

const MARKUP = '</script><script>document.title = "ran"</script><img src=x><!-- | `@team`';

describe.skipIf(!CHROMIUM)("queue.html", () => {
  let browser: TestBrowser;
  beforeAll(async () => {
    browser = await startBrowser("file://");
  });
  afterAll(() => browser.close());

  it("shows a model's markup as text, beside its baseline, in light and dark, and its commands work", async () => {
    const project = createProject({
      "before.json": vitestReport({ [MARKUP]: null }),
      "report.json": vitestReport({ [MARKUP]: `Error: ${MARKUP}` }),
      ".artifacts/evidence/one.json": {
        suite: "prompts.test.ts",
        name: MARKUP,
        input: { messages: [{ role: "user", content: MARKUP }] },
        baseline: "Returns take thirty days",
        output: `Returns take ages ${MARKUP}`,
        source: { signal: "wrong-policy", url: "javascript:void(0)" },
      },
    });
    await project.build("--report", "before.json");
    await project.build("--report", "report.json", "--previous", "queue.json");
    const address = pathToFileURL(project.path("queue.html")).href;
    const backgrounds = new Set<string>();
    let command = "";
    for (const [colorScheme, width] of [
      ["light", 1280],
      ["dark", 400],
    ] as const) {
      const page = await browser.open(address, { colorScheme, viewport: { width, height: 800 } });
      expect(await page.locator(".pane", { hasText: "New output" }).locator("pre").textContent()).toBe(
        `Returns take ages ${MARKUP}`,
      );
      expect((await page.locator("del").allTextContents()).join(" ")).toMatch(/^thirty\s+days$/);
      expect(await page.locator(".passes").allTextContents()).toEqual(["before1/1", "now0/1"]);
      expect(await page.locator(".origin").textContent()).toContain("wrong-policy");
      expect([await page.locator("img, a").count(), page.requested]).toEqual([0, [address]]);
      expect(await page.title()).toMatch(/^Regression queue/);
      expect(await accessibilityFaults(page)).toEqual([]);
      backgrounds.add(await page.evaluate<string>("getComputedStyle(document.body).backgroundColor"));
      command = (await page.locator(".command code").allTextContents())[1]!;
    }
    expect(backgrounds.size).toBe(2);
    expect(project.read("queue.md").replace(/`[^`]*`/g, "")).not.toMatch(/[<@]/);
    await project.signals([...command.split(" ").slice(1, -1), "The test is wrong."]);
    expect((await project.gate()).code).toBe(0);
  });

  it("draws 10,000 failures a page at a time, and finds one of them", async () => {
    const tests = Array.from({ length: 10_000 }, (_, index) => [
      `case ${index} of many`,
      `Error: cause ${"abc"[index % 3]}`,
    ]);
    const project = createProject({
      "report.json": vitestReport({ ...Object.fromEntries(tests), "the needle": "Error: cause c" }),
    });
    await project.build("--report", "report.json");
    const page = await browser.open(pathToFileURL(project.path("queue.html")).href);
    expect(await page.locator(".case").count()).toBe(50);
    await page.getByRole("button", { name: "Show more" }).click();
    expect(await page.locator(".case").count()).toBe(100);
    await page.getByRole("searchbox").fill("needle");
    expect(await page.locator(".case .name").allTextContents()).toEqual([expect.stringContaining("the needle")]);
  });
});
