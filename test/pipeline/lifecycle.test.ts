import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { advanceBackfills } from "../../src/detectors/backfill.js";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../src/schemas/time.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { type Turn, turns } from "../support/traffic.js";

let nowMs = Date.now() - 25 * DAY_MS;
let server: TestServer;
/** Each test has a signal of its own, which matches tool errors that name it. */
let id = "";
let tests = 0;
let sessions = 0;

const definition = (more = {}) =>
  signalOf({
    id,
    owner: "shop",
    scope: `environment == "${id}"`,
    detector: { rule: "toolCalls.filter(t, t.failed)" },
    ...more,
  });

beforeAll(async () => {
  server = await startTestServer({ now: () => nowMs });
});
afterAll(() => server.close());
// Each signal that is still watched would slow every later flush.
afterEach(() => server.api.ignoreSignal({ id }));
beforeEach(async () => {
  nowMs += HOUR_MS;
  id = `signal-${++tests}`;
  await server.api.applySignal(definition());
});

/** A minute passes, in which the sessions happen. Each fails unless it says otherwise. */
async function happen(...list: Partial<Turn>[]) {
  nowMs += MINUTE_MS;
  const base = { atMs: nowMs - 1000, environment: id, tools: ["timeout"] };
  await server.send(turns(...list.map((one) => ({ ...base, session: `s${++sessions}`, ...one }))));
  await server.api.flush();
  return server.api.getSignal({ id });
}

const many = (count: number, one: Partial<Turn>) => Array.from({ length: count }, () => one);

async function backfill() {
  await server.api.startBackfill({ id });
  while (await advanceBackfills(server.context));
  await server.api.flush();
  return server.api.getSignal({ id });
}

test("a signal is new for seven days, and has no rate until something is evaluated", async () => {
  expect(await server.api.getSignal({ id })).toMatchObject({ state: "new", rate: null, firstSeenAt: null });
  nowMs += 7 * DAY_MS;
  expect((await server.api.getSignal({ id })).state).toBe("ongoing");
});

describe("regression", () => {
  test("a backlogged occurrence is counted and reopens nothing; a later one does, once", async () => {
    const beforeMs = nowMs - 5 * MINUTE_MS;
    await server.api.resolveSignal({ id, fix: "https://example.com/pull/7" });
    expect(await happen({ atMs: beforeMs })).toMatchObject({ state: "resolved", occurrences: 1 });
    expect((await happen({})).state).toBe("regressed");
    const signal = await happen({});
    expect(signal.links).toContainEqual({ kind: "fix", url: "https://example.com/pull/7" });
    expect(signal.history.filter(({ action }) => action === "regressed")).toHaveLength(1);
    expect((await server.api.resolveSignal({ id })).state).toBe("resolved");
  });

  test("an old failure in a session that goes on after the resolve reopens nothing", async () => {
    await happen({ session: "goes-on" });
    await server.api.resolveSignal({ id });
    expect((await happen({ session: "goes-on", trace: "2", tools: [] })).state).toBe("resolved");
  });

  test("a release from before the fix reopens nothing, but an occurrence with no release does", async () => {
    await happen({ release: "r9" });
    await happen({ release: "r10", tools: [] });
    await server.api.resolveSignal({ id, release: "r10" });
    expect((await happen({ release: "r9" })).state).toBe("resolved");
    expect((await happen({})).state).toBe("regressed");
  });

  test("a fix release that has not been seen counts as the latest", async () => {
    expect((await server.api.resolveSignal({ id, release: "fix" })).warnings).toEqual([
      expect.stringContaining("fix release"),
    ]);
    expect((await happen({ release: "hotfix-before" })).state).toBe("resolved");
    await happen({ release: "fix", tools: [] });
    expect((await happen({ release: "after" })).state).toBe("regressed");
  });

  test("one match does not reopen a signal that was resolved below a rate", async () => {
    await server.api.resolveSignal({ id, below: 0.1 });
    expect((await happen({})).state).toBe("resolved");
  });
});

test("an ignored signal is not evaluated until it is reopened, and the history says who did what", async () => {
  await server.api.ignoreSignal({ id, note: "Only the test shop." });
  expect(await happen({})).toMatchObject({ state: "ignored", sessions: { seen: 0 } });
  await server.api.reopenSignal({ id });
  const signal = await happen({});
  expect(signal.sessions.matched).toBe(1);
  expect(signal.history.map(({ actor, action }) => `${actor} ${action}`)).toEqual([
    "tester created",
    "tester ignored",
    "tester reopened",
  ]);
  expect(signal.history[1]?.note).toContain("Only the test shop.");
});

test("an assignment outlasts an apply, until the file names another owner", async () => {
  await server.api.assignSignal({ id, owner: "payments" });
  expect(await server.api.applySignal(definition({ priority: "urgent" }))).toMatchObject({
    change: "updated",
    detectorVersion: 1,
  });
  expect((await server.api.listSignals({ owner: "payments" })).signals.map((signal) => signal.id)).toEqual([id]);
  await server.api.applySignal(definition({ owner: "search" }));
  expect((await server.api.getSignal({ id })).owner).toBe("search");
});

describe("changing a detector", () => {
  const wider = () =>
    definition({ detector: { rule: 'toolCalls.exists(t, t.error == "timeout") || output == "No."' } });
  const history = () => happen({}, { tools: ["refused"] }, { tools: [], answer: "No." }, { tools: [], answer: "No." });

  test("a preview shows gains and losses, and a dry run its version; neither changes anything", async () => {
    const before = await history();
    expect(await server.api.previewSignal({ signal: wider() })).toMatchObject({
      sessions: { evaluated: 4, matched: 3 },
      live: { detectorVersion: 1, gained: { count: 2 }, lost: { count: 1 } },
    });
    expect(await server.api.previewSignal({ signal: wider(), limit: 3 })).toMatchObject({
      limited: true,
      sessions: { seen: 3 },
    });
    expect(await server.api.applySignal({ ...wider(), dryRun: true })).toMatchObject({ detectorVersion: 2 });
    expect(await server.api.getSignal({ id })).toEqual(before);
  });

  test("the series breaks at a new version, until a backfill covers it", async () => {
    await history();
    nowMs += DAY_MS;
    const since = iso(nowMs - DAY_MS - 30 * MINUTE_MS);
    const versions = async () =>
      (await server.api.getSignal({ id, since })).series.points.map((point) => point.detectorVersion);
    expect((await server.api.applySignal(wider())).warnings).toEqual([expect.stringContaining("signals backfill")]);
    expect((await happen({})).sessions).toMatchObject({ evaluated: 1, matched: 1 });
    expect(await versions()).toEqual([1, 2]);
    expect((await backfill()).sessions).toMatchObject({ evaluated: 5, matched: 4 });
    expect(await versions()).toEqual([2, 2]);
  });

  test("neither a backfill nor a redelivery regresses a signal", async () => {
    await server.api.resolveSignal({ id });
    const old = { session: "old", atMs: nowMs + 1000, tools: [], answer: "No." };
    await happen(old);
    await server.api.applySignal(wider());
    expect(await backfill()).toMatchObject({ state: "resolved", sessions: { matched: 1 } });
    expect((await happen(old)).state).toBe("resolved");
    expect((await happen({ tools: [], answer: "No." })).state).toBe("regressed");
  });
});

test("compare gives a verdict only when the interval allows one", async () => {
  await happen(...many(20, { release: "c1" }), ...many(20, { release: "c1", tools: [] }));
  await happen(...many(2, { release: "c2", tools: [] }));
  expect(await server.api.compareSignal({ id })).toMatchObject({
    before: { label: "c1" },
    verdict: "too early to tell",
  });
  await happen(...many(38, { release: "c2", tools: [] }));
  expect(await server.api.compareSignal({ id })).toMatchObject({ difference: { value: -0.5 }, verdict: "better" });
  expect((await server.api.compareSignal({ id, before: "c2", after: "c1" })).verdict).toBe("worse");
  await server.api.resolveSignal({ id });
  await happen(...many(5, { release: "c2", tools: [] }));
  expect(await server.api.compareSignal({ id })).toMatchObject({ before: { evaluated: 80 }, after: { evaluated: 5 } });
  await expect(server.api.compareSignal({ id, before: "c0" })).rejects.toThrow('No release "c0"');
});
