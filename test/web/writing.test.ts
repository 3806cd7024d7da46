/** From a complaint to a live signal. The tests run in order, on a server that starts empty. */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../src/schemas/time.js";
import { completion, type MockJudge, startMockJudge } from "../support/mock-judge.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, type Turn, turns } from "../support/traffic.js";
import { button, CHROMIUM, link, region, retype, settled, startBrowser, type TestBrowser } from "./browser.js";

const NOW_MS = Date.now();
const chats = Array.from(
  { length: 8 },
  (_, n): Turn => ({
    session: `s${n}`,
    atMs: NOW_MS - (n + 1) * MINUTE_MS,
    user: `u${n % 4}`,
    environment: n < 6 ? "production" : "staging",
    question: n % 3 ? "Where is my order?" : "I was Charged Twice!",
    answer: n === 1 ? "RUDE" : "Let me look.",
    tools: [n % 2 ? `shelf ${n} is locked` : null],
  }),
);

describe.skipIf(!CHROMIUM)("finding and writing", () => {
  let judge: MockJudge;
  let server: TestServer;
  let browser: TestBrowser;

  beforeAll(async () => {
    judge = await startMockJudge();
    server = await startTestServer({
      jobs: true,
      signals: [signalOf({ id: "sorry", detector: { rule: 'output == "sorry"' } })],
      config: { judge: judge.settings, quietPeriod: "1h" },
    });
    browser = await startBrowser(server.url);
  });
  afterAll(async () => {
    await browser?.close();
    await Promise.all([server?.close(), judge?.close()]);
  });

  test("Get started stays until the first verdict, and names the quiet period", async () => {
    await server.send(turns(...chats, { ...chats[0], environment: "staging", question: "A rehearsal" }));
    const page = await browser.open("/");
    const card = region(page, "Get started");
    expect(await card.innerText()).toMatch(/quiet for 1h.*Waiting now: 9 sessions/s);
    await button(card, "Evaluate now").click();
    await card.waitFor({ state: "detached" });
    await page.getByText("0 of 9", { exact: true }).waitFor();

    await page.getByLabel("Environment").selectOption("staging");
    await page.getByText("0 of 3", { exact: true }).waitFor();
    await link(page, "Sessions").click();
    await page.getByText("A rehearsal").waitFor();
    expect(new URL(page.url()).search).toBe("?environment=staging");
    expect(await page.locator("[data-row]").count()).toBe(3);
  });

  test("a phrase leads to its words, their user, and a signal that is backfilled", async () => {
    const page = await browser.open("/sessions");
    await page.getByLabel("Phrase").fill("charged twice");
    await page.keyboard.press("Enter");
    await expect.poll(() => page.locator("mark").allInnerTexts()).toEqual(Array(3).fill("Charged Twice"));
    await link(page, "u3").click();
    await page.getByText("s7 · user").waitFor();
    await page.goBack();

    await link(page, "Create a signal").click();
    await button(page, "Preview").click();
    await region(page, "Preview").getByText("3 of 9").waitFor();
    await button(page, "Save").click();
    await page.getByLabel("Your name").fill("Zoë");
    await page.keyboard.press("Enter");
    await region(page, "Rate").getByText("3 of 9").waitFor();
    expect(await region(page, "History").innerText()).toContain("by Zoë");
  });

  test("a CEL search can be stopped, and goes on", async () => {
    const page = await browser.open("/sessions/s0");
    await page.getByRole("heading", { name: "Which session is s0?" }).waitFor();
    expect(await page.locator("[data-row]").count()).toBe(2);

    await page.route("**/api/sessions?*", () => {}, { times: 1 });
    await page.goto("/sessions?where=toolCalls.exists(t, t.failed)");
    await button(page, "Stop").click();
    await button(page, "Go on").click();
    await page.getByText("Read 9 of 9 sessions.").waitFor();
    expect(await page.locator("[data-row]").count()).toBe(4);
  });

  test("a Discover draft is completed, checked in place, and kept through a reload", async () => {
    const page = await browser.open("/discover");
    expect(await region(page, "Examples").getByRole("link").first().getAttribute("href")).toMatch(/\?step=\d/);
    const draft = "id: mine\nname: Mine\ndefinition: Edited.\ndetector:\n  rule: ";
    await retype(page, `${draft}toolCals.size() > 0`);
    expect(await page.getByRole("alert").innerText()).toMatch(/Line 5.*toolCals/s);
    expect(await page.locator(".cm-lintRange-error").innerText()).toContain("toolCals");

    await retype(page, `${draft}toolCalls.filter(t, t.`);
    await page.keyboard.type("fai");
    await page.getByRole("option", { name: /^failed/ }).click();
    await page.keyboard.type(")");
    await page.getByLabel("Signal file").getByText("t.failed)").waitFor();
    await page.reload();
    await page.getByLabel("Signal file").getByText("t.failed)").waitFor();
    await button(page, "Preview").click();
    expect(await region(page, "Preview").innerText()).toMatch(/4 of 9.*Of its examples\s+4 of 4/s);
    await page.goto("/new");
    await link(region(page, "Unsaved in this browser"), "Mine").waitFor();
  });

  test("a sentence becomes a judge, which names its cost before a preview and before a backfill", async () => {
    const page = await browser.open("/new");
    const drafted = { name: "Rude", definition: "It is rude.", rubric: "Is it rude?", scope: null, rule: null };
    judge.answer = () => completion({ content: JSON.stringify(drafted) });
    await page.getByLabel("What does the agent do wrong?").fill("It is rude to people.");
    await button(page, "Write a draft").click();
    await button(page, "Preview").click();
    judge.reset();
    await region(page, "Preview")
      .getByText(/\d calls?, about \$/)
      .waitFor();

    await button(page, "Save").click();
    const dialog = page.getByRole("dialog");
    await button(dialog, "Save").click();
    await dialog.getByText(/The judge takes up to \d calls?, about \$/).waitFor();
    expect(judge.requests).toEqual([]);
    await button(dialog, "Backfill").click();
    await expect.poll(() => judge.requests.length, { timeout: 60_000 }).toBeGreaterThan(0);
  });

  test("an edit shows what someone else saved meanwhile, and a signal is tagged, renamed and deleted", async () => {
    const page = await browser.open("/signals/sorry/edit");
    const dialog = page.getByRole("dialog");
    await retype(page, "id: sorry\nname: Mine\ndefinition: Edited.\n");
    await server.api.applySignal(signalOf({ id: "sorry", name: "Theirs", detector: TOOL_ERROR }));
    await button(page, "Save").click();
    expect(await dialog.locator("pre").innerText()).toMatch(/-name: Theirs.*\+name: Mine/s);
    await button(dialog, "Save mine over theirs").click();
    await page.getByRole("heading", { name: "Mine" }).waitFor();

    async function manage(name: string, label: string, value: string) {
      await button(page, name).click();
      await dialog.getByLabel(label, { exact: true }).fill(value);
      await page.keyboard.press("Enter");
      await dialog.waitFor({ state: "detached" });
      await settled(page);
    }
    await manage("Tags and links", "Tags", "Tone, shop");
    await link(page, "tone").waitFor();
    await manage("Rename", "New id", "apology");
    expect(await server.api.getSignal({ id: "apology" })).toMatchObject({ name: "Mine", tags: ["tone", "shop"] });
    await manage("Delete", "Its id", "apology");
    await expect(server.api.getSignal({ id: "apology" })).rejects.toThrow("no signal");
  });
});
