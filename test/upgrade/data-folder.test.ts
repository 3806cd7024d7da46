/** The release writes a data folder. The current code opens a copy, and may only add fields to the answers. */
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startPagerDuty } from "../support/mock-channels.js";
import { afterTheUpgrade, beforeTheUpgrade, figuresOf, recordsOf, relapse } from "./story.js";
import { current, released } from "./versions.js";

const NEW_SESSIONS = ["queued-0", "late-root", "comes-later"];

describe("a data folder of the release", () => {
  let folder: string;
  let pagerduty: Awaited<ReturnType<typeof startPagerDuty>>;
  let server: Awaited<ReturnType<typeof current.serve>>;
  let atTheStop: { figures: object; records: Awaited<ReturnType<typeof recordsOf>> };
  let withoutUpgrade: Record<string, unknown>;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "signals-upgrade-"));
    pagerduty = await startPagerDuty();
    const [old, upgraded] = [join(folder, "old"), join(folder, "upgraded")];
    const channels = { oncall: { pagerduty: { url: pagerduty.url, routingKey: pagerduty.routingKey } } };
    const settings = { quietPeriod: "1h", channels, owners: { default: ["oncall"], support: ["oncall"] } };
    mkdirSync(old);
    writeFileSync(join(old, "signals.yaml"), JSON.stringify(settings));

    server = await released.serve(old);
    await beforeTheUpgrade(server.call);
    atTheStop = { figures: await figuresOf(server.call), records: await recordsOf(server.call) };
    await server.stop();
    cpSync(old, upgraded, { recursive: true, verbatimSymlinks: true });

    server = await released.serve(old);
    await afterTheUpgrade(server.call);
    withoutUpgrade = await figuresOf(server.call, NEW_SESSIONS);
    // An ignored signal's verdict now goes along with a session that resumes, to its new hour and its new cost.
    const { series, traces, costUsd, eligibleCostUsd, ...unmoved } = withoutUpgrade["list noise"] as Record<
      string,
      unknown
    >;
    withoutUpgrade["list noise"] = unmoved;
    await server.stop();

    server = await current.serve(upgraded);
  });

  afterAll(async () => {
    await Promise.all([server?.stop(), pagerduty?.close()]);
    rmSync(folder, { recursive: true, force: true });
  });

  test("holds one of everything", () => {
    expect(atTheStop.figures).toMatchObject({
      "list tool-error": { state: "escalating", firing: true, sessions: { evaluated: 107, matched: 77 } },
      "list disliked": { sessions: { evaluated: 2, matched: 1 } },
      "list many-turns": { sessions: { matched: 1 } },
      "list apology": { state: "resolved" },
      "old-0 broken": { status: "match" },
      "old-3 broken": { status: "error" },
    });
    expect(atTheStop.records).toMatchObject({
      "tool-error": { incidents: [{ closedAt: null }] },
      labels: { labels: [{}, {}] },
      cases: { cases: [{}, {}] },
      pages: expect.arrayContaining([expect.objectContaining({ type: "escalated" })]),
      status: { queued: 4 },
    });
    expect(withoutUpgrade).toMatchObject({
      "list tool-error": { sessions: { evaluated: 111, matched: 81 } },
      "list disliked": { sessions: { evaluated: 4, matched: 3 } },
    });
  });

  test("gives the same figures, sessions and verdicts", async () => {
    expect(await figuresOf(server.call)).toMatchObject(atTheStop.figures);
  });

  test("gives the same history, incidents, labels, cases, pages and queued work", async () => {
    expect(await recordsOf(server.call)).toMatchObject(atTheStop.records);
  });

  test("counts queued work, redeliveries, late spans, early scores and erased users as the release would", async () => {
    await afterTheUpgrade(server.call);
    expect(await figuresOf(server.call, NEW_SESSIONS)).toMatchObject(withoutUpgrade);
  });

  test("gives the same answers after another restart", async () => {
    await server.stop();
    server = await current.serve(join(folder, "upgraded"));
    expect(await figuresOf(server.call, NEW_SESSIONS)).toMatchObject(withoutUpgrade);
  });

  test("does not page again for the open incident, and closes the page that the release opened", async () => {
    const { pages } = await server.call("GET /api/pages");
    const opened = pages.filter((page: { type: string }) => page.type === "escalated");
    expect(opened).toHaveLength(1);
    const alerts = () => pagerduty.alerts.filter(({ dedupKey }) => dedupKey === opened[0].dedupKey);
    expect(alerts()).toMatchObject([{ open: true }]);
    await server.call("POST /api/signals/tool-error/resolve");
    await server.call("POST /api/flush");
    expect(alerts()).toMatchObject([{ open: false }]);
  });

  test("regresses a signal that was resolved before the upgrade", async () => {
    expect((await server.call("GET /api/signals/apology")).state).toBe("resolved");
    await relapse(server.call);
    await server.call("POST /api/flush");
    expect((await server.call("GET /api/signals/apology")).state).toBe("regressed");
  });

  test("erases a user whom the release stored", async () => {
    expect(await server.call("POST /api/forget", { user: "talker" })).toMatchObject({ sessions: 1, traces: 4 });
    await expect(server.call("GET /api/sessions/long")).rejects.toThrow("404");
    expect((await server.call("GET /api/signals/many-turns")).sessions.matched).toBe(0);
  });
});
