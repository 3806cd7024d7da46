import { rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { createAlertWorker } from "../../src/alerts/worker.js";
import { DAY_MS as DAY, HOUR_MS as HOUR, MINUTE_MS as MINUTE } from "../../src/schemas/time.js";
import { recordDeployments } from "../../src/signal-store/releases/deployments.js";
import { getSignal, stateOf } from "../../src/signal-store/signals/signals.js";
import { signalOf, startTestServer, type TestServer, tempFolder } from "../support/server.js";
import { otlp, TOOL_ERROR, turn } from "../support/traffic.js";
import { type Stretch, storeVerdicts } from "../support/verdicts.js";

const dataDir = tempFolder();
let nowMs = Date.UTC(2026, 0, 7, 12);
let server: TestServer;
let id: string;
let made = 0;

const start = () => startTestServer({ dataDir, now: () => nowMs });
beforeAll(async () => {
  server = await start();
});
afterEach(() => server.api.ignoreSignal({ id }).then(() => server.api.flush()));
afterAll(async () => {
  await server.close();
  rmSync(dataDir, { recursive: true });
});

const apply = (fields = {}) => server.api.applySignal(signalOf({ id, detector: TOOL_ERROR, ...fields }));
async function create(fields = {}) {
  id = `signal-${++made}`;
  await apply(fields);
}

type Shape = [lengthMs: number, rate: number, rest?: Partial<Stretch>];
const lengthOf = (shapes: Shape[]) => shapes.reduce((sum, [lengthMs]) => sum + lengthMs, 0);

/** Stores stretches that follow each other and end now. */
async function store(...shapes: Shape[]) {
  let toMs = nowMs - lengthOf(shapes);
  const stretches = shapes.map(([lengthMs, rate, rest]) => {
    toMs += lengthMs;
    return { fromMs: toMs - lengthMs, toMs, rate, perHour: lengthMs > DAY ? 30 : 120, ...rest };
  });
  await storeVerdicts(server.context, id, stretches);
}

async function imported(...shapes: Shape[]) {
  await store(...shapes);
  await server.api.flush();
}

async function lived(...shapes: Shape[]) {
  nowMs += lengthOf(shapes);
  await imported(...shapes);
}

const pages = async () => (await server.api.listPages({ signal: id })).pages.reverse();
const types = async () => (await pages()).map((page) => page.type);
const state = async () => stateOf(await getSignal(server.context.store.db, id), nowMs);
const USUAL: Shape = [4 * DAY, 0.05];

describe("a rise", () => {
  test("pages once with its evidence, and recovers under the same key", async () => {
    await create({ owner: "ana", severity: "error" });
    await imported(USUAL);
    await lived([HOUR, 0.05], [HOUR, 0.05, { release: "v1" }]);
    expect(await types()).toEqual([]);
    await lived([HOUR, 0.4, { release: "v2" }]);
    await lived([HOUR, 0.4, { release: "v2" }]);
    expect(await state()).toBe("escalating");
    const [page, ...more] = await pages();
    expect(more).toEqual([]);
    expect(page).toMatchObject({
      type: "escalated",
      signal: { owner: "ana", severity: "error", detectorVersion: 1, sampling: 1 },
      evidence: { baselineRate: expect.closeTo(0.05, 2), rate: { value: expect.closeTo(0.4, 1) } },
      concentration: { by: "release", key: "v2" },
      deliveries: [],
    });
    expect(page!.sessions).toHaveLength(3);
    expect(page!.text).toContain("Concentrated in: release v2");
    await lived([10 * HOUR, 0.05]);
    expect(await pages()).toMatchObject([{}, { type: "recovered", dedupKey: page!.dedupKey }]);
    const alert = await server.api.getAlert({ id });
    expect(alert).toMatchObject({ status: "quiet", incidents: [{ id: page!.incidentId, reason: page!.reason }] });
  });

  test("is dated from its jump, not from a drift before it", async () => {
    await create();
    await imported(USUAL, [6 * HOUR, 0.08], [HOUR, 0.5]);
    const jumpAt = new Date(nowMs - HOUR).toISOString();
    expect(await pages()).toMatchObject([{ evidence: { from: jumpAt, evaluated: 120, matched: 60 } }]);
  });

  test("is not a surge of traffic at the usual rate", async () => {
    await create();
    await imported(USUAL, [3 * HOUR, 0.05, { perHour: 1200 }]);
    expect(await types()).toEqual([]);
  });

  test("from nothing to half of all sessions pages within 30 minutes on the first day", async () => {
    await create();
    await lived([2 * HOUR, 0]);
    await lived([25 * MINUTE, 0.5]);
    expect(await types()).toEqual(["escalated"]);
  });

  test("keeps firing through a restart, and after its start has left the history", async () => {
    await create();
    await imported(USUAL, [2 * HOUR, 0.4]);
    for (let week = 0; week < 6; week++) await lived([7 * DAY, 0.4, { perHour: 4 }]);
    await server.close();
    server = await start();
    await lived([HOUR, 0.4]);
    expect(await types()).toEqual(["escalated"]);
    expect((await server.api.getAlert({ id })).sensitivity.baselineRate).toBeCloseTo(0.05, 2);
  });

  test("opens one incident however many workers see it", async () => {
    await create();
    await store(USUAL, [2 * HOUR, 0.4]);
    // The leases are taken away, as if each had run out while its holder was paused.
    const { db } = server.context.store;
    const passes = [1, 2, 3].map(async () => {
      const worker = createAlertWorker(server.context);
      while (!(await worker.pass())) await db.deleteFrom("leases").execute();
    });
    await Promise.all(passes);
    await server.api.flush();
    expect(await types()).toEqual(["escalated"]);
  });

  test("is left to the next pass by one that is stopped", async () => {
    await create();
    await store(USUAL, [2 * HOUR, 0.4]);
    const worker = createAlertWorker(server.context);
    expect(await worker.pass({ signal: AbortSignal.abort() })).toBe(false);
    expect(await state()).toBe("new");
    await worker.pass();
    expect(await state()).toBe("escalating");
  });

  test("is not taken back by verdicts that come late", async () => {
    await create({ alert: { above: 0.25, for: "0s" } });
    await imported([5 * MINUTE, 1, { perHour: 300 }]);
    await imported([5 * MINUTE, 0, { perHour: 3000 }]);
    await createAlertWorker(server.context).pass();
    expect(await state()).toBe("escalating");
    await lived([40 * MINUTE, 0]);
    expect(await types()).toEqual(["escalated", "recovered"]);
  });

  test("within the cooldown reopens the same incident", async () => {
    await create({ alert: { above: 0.25, shift: 20 } });
    await lived([30 * MINUTE, 0.3]);
    await lived([HOUR, 0]);
    await lived([40 * MINUTE, 0.6]);
    const [first, , again] = await pages();
    expect(again).toMatchObject({ type: "escalated", reopened: true, incidentId: first!.incidentId });
    expect((await server.api.getAlert({ id })).incidents).toHaveLength(1);
  });
});

describe("imported history", () => {
  test.each<[string, Shape[]]>([
    ["days ago", [USUAL, [6 * HOUR, 0.5], [2 * DAY, 0.05]]],
    ["so lately that its evidence has not drained", [USUAL, [6 * HOUR, 0.5], [30 * MINUTE, 0.05]]],
    ["with the last traffic", [USUAL, [6 * HOUR, 0.5], [5 * HOUR, 0, { perHour: 0 }]]],
  ])("with an incident that ended %s pages nobody, and the backtest shows it", async (_, shapes) => {
    await create();
    await imported(...shapes);
    expect(await types()).toEqual([]);
    expect((await server.api.backtestSignal({ id })).incidents).toMatchObject([{ cause: "rise" }]);
  });

  test("with a rise that lasts until now pages once, though the worker ran before the import", async () => {
    await create();
    await server.api.flush();
    await imported(USUAL, [5 * DAY, 0.2]);
    await server.api.flush();
    expect(await pages()).toMatchObject([{ type: "escalated", evidence: { baselineRate: expect.closeTo(0.05, 2) } }]);
  });

  test("that comes after the recent days gives them their baseline", async () => {
    await create();
    await imported([3 * DAY, 0.2]);
    expect(await types()).toEqual([]);
    await imported(USUAL, [3 * DAY, 0, { perHour: 0 }]);
    expect(await types()).toEqual(["escalated"]);
  });

  test("from a backfill never pages, but is the baseline for live traffic", async () => {
    await create({ alert: { above: 0.3 } });
    await imported([4 * DAY, 0.05, { live: false }], [2 * DAY, 0.4, { live: false }]);
    expect(await types()).toEqual([]);
    await lived([2 * HOUR, 0.2]);
    expect(await pages()).toMatchObject([{ type: "escalated", evidence: { baselineRate: expect.closeTo(0.05, 2) } }]);
  });

  test("is not judged while its later part still waits in the queue", async () => {
    await create();
    await store(USUAL, [3 * HOUR, 0.5], [50 * MINUTE, 0, { perHour: 0 }]);
    await server.send(otlp(turn({ session: "queued", atMs: nowMs - 2 * HOUR })));
    await createAlertWorker(server.context).pass();
    expect(await state()).toBe("new");
  });
});

describe("what people do", () => {
  test("accepting the baseline closes the incident, and a further rise fires again", async () => {
    await create();
    await imported(USUAL, [3 * DAY, 0.2]);
    const alert = await server.api.acceptBaseline({ id, note: "New customers." });
    expect(alert).toMatchObject({ status: "quiet", sensitivity: { baselineRate: expect.closeTo(0.2, 2) } });
    await lived([6 * HOUR, 0.2]);
    expect(await types()).toEqual(["escalated", "recovered"]);
    await lived([2 * HOUR, 0.6]);
    expect(await pages()).toMatchObject([{}, {}, { type: "escalated", reopened: false }]);
  });

  test("a new detector version closes the incident, and starts without its evidence", async () => {
    await create();
    await imported(USUAL, [2 * HOUR, 0.4]);
    await apply({ detector: { rule: "false" } });
    await lived([HOUR, 0.4, { version: 2 }]);
    expect(await types()).toEqual(["escalated", "recovered"]);
  });

  test("evidence from before a resolve cannot fire again", async () => {
    await create();
    await imported(USUAL, [2 * HOUR, 0.4]);
    await server.api.resolveSignal({ id });
    await server.api.reopenSignal({ id });
    await lived([HOUR, 0.05]);
    expect(await types()).toEqual(["escalated", "resolved"]);
  });

  test("a signal resolved below a rate regresses over it, but not on a release from before the fix", async () => {
    await create();
    await imported([4 * DAY, 0.3]);
    const releases = ["v1", "v2"].map((release, index) => ({
      service: "",
      environment: "",
      release,
      firstSeenMs: index + 1,
      lastSeenMs: nowMs,
    }));
    await server.context.store.transaction((tx) => recordDeployments(tx, releases));
    await server.api.resolveSignal({ id, below: 0.1, release: "v2" });
    await lived([4 * HOUR, 0.3, { release: "v1" }], [12 * HOUR, 0.09, { release: "v2" }]);
    expect(await state()).toBe("resolved");
    await lived([4 * HOUR, 0.2, { release: "v2" }]);
    expect(await pages()).toMatchObject([{ type: "regressed", reason: expect.stringContaining("stay below 10%") }]);
    expect(await state()).toBe("regressed");
    await lived([6 * HOUR, 0, { release: "v2" }]);
    await lived([2 * HOUR, 0.5, { release: "v1" }]);
    expect(await types()).toEqual(["regressed", "recovered"]);
  });

  test("a resolved judge signal regresses when it returns to its old rate", async () => {
    await create({ detector: { judge: { rubric: "It is rude." } } });
    await imported([20 * DAY, 0.2, { perHour: 10 }]);
    await server.api.resolveSignal({ id });
    await lived([3 * DAY, 0.02]);
    expect(await state()).toBe("resolved");
    await lived([2 * HOUR, 0.2]);
    expect(await types()).toEqual(["regressed"]);
  });

  test("the page of a regression leaves out the stragglers of old releases", async () => {
    await create();
    const failing = (session: string, release: string) => turn({ session, release, atMs: nowMs, tools: ["boom"] });
    await server.send(otlp(failing("first", "old")));
    nowMs += HOUR;
    await server.api.resolveSignal({ id, release: "fixed" });
    nowMs += HOUR;
    await server.send(otlp(turn({ session: "fine", release: "fixed", atMs: nowMs - MINUTE })));
    await server.send(otlp(["a", "b", "c", "d"].flatMap((session) => failing(session, "old"))));
    nowMs += MINUTE;
    await server.send(otlp(failing("culprit", "fixed")));
    nowMs += MINUTE;
    await server.api.flush();
    expect(await pages()).toMatchObject([
      { type: "regressed", evidence: { evaluated: 2, matched: 1 }, concentration: null, sessions: [{ id: "culprit" }] },
    ]);
  });
});

describe("blindness", () => {
  test.each<[string, Partial<Stretch>]>([
    ["No session has arrived", { perHour: 0 }],
    ["none has been evaluated", { status: "out_of_scope" }],
    ["The detector failed on", { status: "error" }],
  ])("%s", async (reason, stretch) => {
    await create();
    await lived(USUAL);
    await lived([2 * HOUR, 0, stretch]);
    await lived([HOUR, 0, stretch]);
    expect((await server.api.getAlert({ id })).blind?.reason).toContain(reason);
    await lived([HOUR, 0.05]);
    expect(await types()).toEqual(["blind", "sighted"]);
  });

  test("a night without traffic is no blindness when every night is so", async () => {
    await create();
    const day: Shape[] = [
      [10 * HOUR, 0.05],
      [14 * HOUR, 0, { perHour: 0 }],
    ];
    await lived(...day, ...day, ...day);
    expect(await types()).toEqual([]);
    await lived([HOUR, 0, { perHour: 0 }]);
    expect(await types()).toEqual(["blind"]);
  });
});

test("a backtest tries another policy, and says when traffic is too thin", async () => {
  await create();
  await imported([10 * DAY, 0.02, { perHour: 5 }], [12 * HOUR, 0.04, { perHour: 5 }]);
  const plain = await server.api.backtestSignal({ id });
  expect(plain).toMatchObject({ evaluated: 1260, incidents: [], sensitivity: { tooLittleData: true } });
  expect(plain.sensitivity.note).toMatch(/^Too little data: a rise from 2% to [\d.]+% would fire in about \d+ days/);
  const changed = await server.api.backtestSignal({ id, above: 0.03, since: "1d" });
  expect(changed.incidents[0]).toMatchObject({ cause: "ceiling" });
});

test("signals that were resolved at different times share the reads of a pass", async () => {
  const worker = createAlertWorker(server.context);
  async function readsWithOneMore() {
    await create();
    nowMs += MINUTE;
    await server.api.resolveSignal({ id });
    nowMs += 2 * HOUR;
    await worker.pass({ flushed: true });
    nowMs += 2 * HOUR;
    await store([HOUR, 0]);
    const select = vi.spyOn(server.context.warehouse, "select");
    await worker.pass({ flushed: true });
    const reads = select.mock.calls.length;
    select.mockRestore();
    return reads;
  }
  const first = await readsWithOneMore();
  await readsWithOneMore();
  expect(await readsWithOneMore()).toBe(first);
});
