import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DAY_MS as DAY, floorTo, HOUR_MS as HOUR } from "../../src/schemas/time.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR } from "../support/traffic.js";
import { storeVerdicts } from "../support/verdicts.js";
import { button, CHROMIUM, region, startBrowser, type TestBrowser } from "./browser.js";

describe.skipIf(!CHROMIUM)("a signal's screen", () => {
  let server: TestServer;
  let browser: TestBrowser;

  beforeAll(async () => {
    const signals = [
      signalOf({ id: "cost", detector: { metric: "costUsd" } }),
      signalOf({ id: "errors", detector: TOOL_ERROR }),
    ];
    server = await startTestServer({ signals, config: { attributes: { cohorts: ["plan"] } } });
    const toMs = floorTo(Date.now(), HOUR / 12);
    const [before, lately] = [
      { fromMs: toMs - 8 * DAY, toMs: toMs - 12 * HOUR },
      { fromMs: toMs - 12 * HOUR, toMs },
    ];
    const cost = (times: number) => (index: number) => times * 0.01 * 1.03 ** ((index * 37) % 101);
    await storeVerdicts(server.context, "cost", [
      { ...before, perHour: 30, rate: 0, value: cost(1) },
      { ...lately, perHour: 101, rate: 0, value: cost(2), release: "v2" },
    ]);
    const [paid, trial] = [
      { cohorts: { plan: "paid" }, rate: 0.02, perHour: 40 },
      { cohorts: { plan: "trial" }, rate: 0.2 },
    ];
    await storeVerdicts(server.context, "errors", [
      { ...before, ...paid },
      { ...before, ...trial, perHour: 2 },
      { ...lately, ...paid },
      { ...lately, ...trial, perHour: 40 },
    ]);
    await server.api.flush();
    browser = await startBrowser(server.url);
  });
  afterAll(() => Promise.all([browser.close(), server.close()]));

  test("plots a metric by release", async () => {
    const page = await browser.open("/signals/cost");
    const card = region(page, "Values by release");
    await card.locator("canvas").first().waitFor();
    expect(await card.locator('[data-key="series"]').allTextContents()).toEqual(["v1", "v2"]);
    await button(card, "Table").click();
    expect(await card.getByRole("row").nth(1).textContent()).toMatch(/v2\$0\.0[89]\d*\$0\.3/);
  });

  test("explains a rise that came from the mix of traffic", async () => {
    const page = await browser.open("/signals/errors");
    expect(await region(page, "A change in the mix of traffic").textContent()).toMatch(
      /plan trial had [\d.]+% of the sessions in place of 4.8%/,
    );
  });
});
