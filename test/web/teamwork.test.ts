/** What two people at once, a slip of the hand or a hung server could cost. */
import type { Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../src/schemas/time.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";
import { button, CHROMIUM, link, region, settled, startBrowser, type TestBrowser } from "./browser.js";

describe.skipIf(!CHROMIUM)("working beside others", () => {
  let server: TestServer;
  let browser: TestBrowser;
  const labels = async (id: string) => (await server.api.listLabels({ id })).labels;
  const act = (page: Page, name: string) => button(page.locator("header"), name).click();

  beforeAll(async () => {
    const signals = ["shared", "drawn", "labelled"].map((id) => signalOf({ id, detector: TOOL_ERROR }));
    server = await startTestServer({ signals: [...signals, signalOf({ id: "fixed", detector: { rule: "false" } })] });
    const atMs = Date.now() - MINUTE_MS;
    await server.send(turns(...[0, 1].map((n) => ({ session: `s${n}`, atMs, tools: [n ? "broken" : null] }))));
    await server.api.flush();
    await server.api.applySignal(signalOf({ id: "unseen", detector: TOOL_ERROR }));
    browser = await startBrowser(server.url);
  });
  afterAll(async () => {
    await browser?.close();
    await server?.close();
  });

  test("a dialog that was opened earlier does not erase what someone else did", async () => {
    const page = await browser.open("/signals/shared");
    const dialog = page.getByRole("dialog");
    await act(page, "Resolve");
    await server.api.resolveSignal({ id: "shared", release: "2.1", fix: "https://example.com/pull/7" });
    await button(dialog, "Resolve").click();
    expect(await dialog.getByRole("alert").innerText()).toContain("tester");
    await button(dialog, "Resolve").click();
    await dialog.waitFor({ state: "detached" });
    await link(page, "example.com/pull/7").waitFor();
    expect((await server.api.getSignal({ id: "shared" })).resolution?.release).toBe("2.1");

    await act(page, "Reopen");
    await button(dialog, "Reopen").click();
    await link(page, "example.com/pull/7").waitFor({ state: "detached" });
    await act(page, "Mute");
    await dialog.getByLabel("For", { exact: true }).fill("366d");
    await page.keyboard.press("Enter");
    await page
      .locator("header")
      .getByText(/Muted until \w+ \d+, \d{4}/)
      .waitFor();
    expect(await region(page, "History").innerText()).toContain("by someone unnamed in browser");
  });

  test("a hung server is named, and its late reply closes no other dialog", async () => {
    const page = await browser.open("/signals/shared");
    await page.clock.install();
    const held = new Promise<() => Promise<void>>((resolve) =>
      page.route("**/assign", (route) => resolve(() => route.continue())),
    );
    await act(page, "Assign");
    await page.getByLabel("Note").fill("Still nobody's.");
    await page.keyboard.press("Enter");
    const release = await held;
    await page.clock.fastForward("10");
    await page.getByText("The figures below may be out of date.").waitFor();
    await page.keyboard.press("Escape");
    await act(page, "Ignore");
    await release();
    await page.getByText("Still nobody's.").waitFor();
    expect(await page.getByRole("dialog").getAttribute("aria-label")).toBe("Ignore this signal");
  });

  test("a double click labels one session, a reload keeps the place, and the last answer can be undone", async () => {
    const page = await browser.open("/signals/drawn/calibrate");
    await page.getByText("Where is my order?").waitFor();
    await button(page, "Match Y").dblclick({ delay: 100 });
    await page.getByText("2 of 2").waitFor();
    await page.reload();
    await settled(page);
    await page.getByText("2 of 2").waitFor();
    expect(await labels("drawn")).toHaveLength(1);
    await page.keyboard.press("n");
    await button(page, "Undo U").and(page.locator(".empty button")).click();
    await page.getByText("2 of 2").waitFor();
    expect(await labels("drawn")).toHaveLength(1);
  });

  test("a label that would regress a signal asks first, and taking it back resolves the signal again", async () => {
    await server.api.resolveSignal({ id: "fixed" });
    await server.send(turns({ session: "later", atMs: Date.now() }));
    await server.api.flush();
    const page = await browser.open("/sessions/later?signal=fixed");
    await button(page, "Match").click();
    await page.getByRole("dialog").waitFor();
    expect(await labels("fixed")).toEqual([]);
    await button(page, "Regress the signal").click();
    await button(page, "Undo").waitFor();
    expect((await server.api.getSignal({ id: "fixed" })).state).toBe("regressed");
    await button(page, "Undo").click();
    await page.getByText("Your label is taken back.").waitFor();
    expect((await server.api.getSignal({ id: "fixed" })).state).toBe("resolved");
  });

  test("on a phone, a note outlives a second label, and a cell of the matrix leads to who disagreed", async () => {
    await server.api.labelSession({ id: "labelled", session: "s1", match: true });
    const page = await browser.open("/sessions/s1?signal=labelled", { viewport: { width: 360, height: 640 } });
    await page.getByLabel("Note").fill("Only a test order.");
    expect((await button(page, "Match").boundingBox())!.y).toBeLessThan(640);
    await button(page, "Match").click();
    await page.getByRole("button", { name: "Match", pressed: true }).waitFor();
    await button(page, "No match").click();
    await page.getByText("People disagree").waitFor();

    await page.goto("/signals/labelled");
    await link(page.locator(".confusion"), "1").click();
    expect(await page.getByRole("list", { name: "Labels" }).innerText()).toMatch(
      /s1.*Only a test order\..*People disagree/s,
    );
    const status = (await link(page, "Status").boundingBox())!;
    expect(status.x + status.width).toBeLessThanOrEqual(360);
  });

  test("a signal with no verdict can be labelled, a promotion says why it added nothing, and a span opens its step", async () => {
    const page = await browser.open("/sessions/s0?view=timeline");
    await link(region(page, "Signals"), "unseen").click();
    await button(page, "Match").click();
    await button(page, "Promote").click();
    await button(page.getByRole("dialog"), "Promote").click();
    expect(await page.getByRole("dialog").getByRole("status").innerText()).toMatch(/No new case.*the detector misses/s);
    await page.keyboard.press("Escape");
    await page.getByRole("link", { name: /execute_tool lookup/ }).click();
    expect(await page.locator(".step:focus").innerText()).toContain("lookup");
  });
});
