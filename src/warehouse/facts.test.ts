import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { expectPlainCounts, type PlainFact, plainFacts } from "../../test/support/plain-counts.js";
import { tempFolder } from "../../test/support/server.js";
import { columnsOf } from "../../test/support/verdicts.js";
import { Random } from "../demo/random.js";
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS } from "../schemas/time.js";
import { VerdictStatus } from "../schemas/verdict.js";
import { openEmbeddedWarehouse } from "./embedded.js";
import { deleteSessions, deleteStaleRollups } from "./erasure.js";
import { readOccurrences, readVerdictsOfSessions } from "./evidence.js";
import { entryOf, type Fact, type SessionColumns } from "./facts.js";
import { readMetric } from "./metrics.js";
import { migrateWarehouse } from "./migrations.js";
import { rebuildRollups } from "./rollups/rebuild.js";
import { tableOf } from "./rollups/rollup.js";
import { MAX_KEYS_PER_PLACE, TOTALS } from "./rollups/shapes.js";
import { WEEK_MS } from "./table-settings.js";
import { readTotals } from "./totals.js";
import { type DetectorVersion, detectorName, type Verdict } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";
import { writeFacts } from "./write-facts.js";

/** The hours lie on both sides of the edge of a partition. */
const START_MS = floorTo(Date.UTC(2025, 0, 1), WEEK_MS) - 4 * HOUR_MS;
const SPAN_MS = 8 * HOUR_MS;
const ALL = { fromMs: 0, toMs: Infinity };
/** More than one pass over the users serves. */
const DETECTORS = Array.from({ length: 70 }, (_, index) => ({ signalKey: `s${index}`, version: 1 + (index % 2) }));
const ENVIRONMENTS = ["production", "", "it's\\ {x:String}"];
const DIMENSIONS = ["release", "model", "tool", "environment", "service", "plan", "tenant"];

const random = new Random(Number(process.env.SIGNALS_TEST_SEED ?? 7));
const below = (count: number) => Math.floor(random.next() * count);
const oneOf = <Item>(items: readonly Item[]) => items[below(items.length)]!;
const keyOf = (n: number) => `${n.toString(16).padStart(8, "0")}-0000-0000-0000-000000000000`;
const someKeys = (count: number) => [...new Set(Array.from({ length: count }, () => keyOf(below(120))))];

function someColumns(session: string): SessionColumns {
  return columnsOf({
    session,
    endedMs: START_MS + below(SPAN_MS),
    environment: oneOf(ENVIRONMENTS),
    service: oneOf(["shop", "desk"]),
    userId: below(5) ? `user-${below(25)}` : "",
    release: oneOf(["v0", "v1", ""]),
    models: ["a", "b"].filter(() => random.chance(0.5)),
    cohorts: random.chance(0.6) ? { plan: oneOf(["free", "pro", ""]) } : {},
    traces: 1 + below(5),
    costUsd: random.next(),
    named: random.chance(0.8),
    partial: random.chance(0.2),
  });
}

function someVerdict(detector: DetectorVersion, { endedMs }: SessionColumns): Verdict {
  const status = oneOf([...VerdictStatus.options, "match", "no_match"] as const);
  const occurrences = Array.from({ length: status === "match" ? 1 + below(3) : 0 }, () => ({
    ...{ atMs: endedMs - below(2 * HOUR_MS), release: "", traceId: `t${below(2)}`, spanId: "", seq: null },
    summary: `failure ${below(1000)}`,
  }));
  const outcome = { status, reason: oneOf(["", "", "why"]), score: oneOf([null, null, 0.25]), occurrences };
  return {
    ...detector,
    live: random.chance(0.7),
    outcome: { ...outcome, ...(random.chance(0.2) && { value: below(9) }) },
  };
}

const folder = tempFolder();
let warehouse: Warehouse;
let revision = (START_MS + DAY_MS) * 1000;
/** What the warehouse should hold. */
const model = new Map<string, { columns: SessionColumns; verdicts: Map<string, Verdict> }>();

beforeAll(async () => {
  warehouse = await openEmbeddedWarehouse(folder);
  await migrateWarehouse(warehouse);
});

afterAll(async () => {
  await warehouse.close();
  rmSync(folder, { recursive: true });
});

/** Evaluates some detectors, as the model has it from now on. A session that `moves` gets new columns. */
function evaluate(keys: string[], detectors: DetectorVersion[], moves = 0): Fact[] {
  return keys.map((key) => {
    const known = model.get(key);
    const columns = known && !random.chance(moves) ? known.columns : someColumns(key);
    const verdicts = detectors.map((detector) => someVerdict(detector, columns));
    const named = verdicts.map((verdict) => [detectorName(verdict), verdict] as const);
    model.set(key, { columns, verdicts: new Map([...(known?.verdicts ?? []), ...named]) });
    return { columns, verdicts };
  });
}

/** As the callers do: what was superseded is written again, as the session then is. */
async function write(facts: Fact[], withdrawn: string[] = [], through = warehouse): Promise<void> {
  const { superseded } = await writeFacts(through, { revision: ++revision, facts, withdrawn });
  const again = facts.filter(({ columns }) => superseded.has(columns.session));
  const current = again.map((fact) => ({ ...fact, columns: model.get(fact.columns.session)!.columns }));
  if (again.length) await write(current, [], through);
}

/** Dies in its nth insert, of which only some rows land. */
function crashingAt(nth: number): Warehouse {
  let inserts = 0;
  return {
    ...warehouse,
    async insert(table, rows) {
      const isLast = inserts++ === nth;
      await warehouse.insert(table, isLast ? rows.filter(() => random.chance(0.5)) : rows);
      if (isLast) throw new Error("crashed");
    },
  };
}

/** Waits before each of its inserts, so that racing writers overtake each other. */
function slowed(): Warehouse {
  const waitsMs = [below(40), below(40), below(80)];
  return {
    ...warehouse,
    insert: (table, rows) => sleep(waitsMs.shift() ?? 0).then(() => warehouse.insert(table, rows)),
  };
}

const someDetectors = () => DETECTORS.filter((_, index) => random.chance(index ? 0.5 : 0.9));

const CHANGES: Record<string, () => Promise<unknown>> = {
  live: () => write(evaluate(someKeys(40), someDetectors(), 0.5)),
  backfill: () => write(evaluate([...model.keys()], [oneOf(DETECTORS)])),
  async repeated() {
    const repeated = { revision: ++revision, facts: evaluate(someKeys(20), someDetectors(), 0.5) };
    for (const _ of [1, 2]) await writeFacts(warehouse, repeated);
  },
  async withdrawal() {
    const keys = someKeys(10);
    for (const key of keys) model.delete(key);
    await write([], keys);
  },
  async race() {
    const keys = someKeys(20);
    const thirds = [0, 1, 2].map((third) => DETECTORS.filter((_, index) => index % 3 === third));
    await Promise.all(thirds.map((detectors) => write(evaluate(keys, detectors, 0.5), [], slowed())));
  },
  async crash() {
    const facts = evaluate(someKeys(30), someDetectors(), 0.7);
    await expect(write(facts, [], crashingAt(oneOf([0, 1, 2, 2])))).rejects.toThrow("crashed");
    await rebuildRollups(warehouse);
    await write(facts);
  },
  async erasure() {
    const sessionKeys = someKeys(5);
    for (const key of sessionKeys) model.delete(key);
    await deleteSessions(warehouse, { sessionKeys, traceIds: [] });
    if (random.chance(0.5)) await deleteStaleRollups(warehouse);
  },
  merge: () => warehouse.command(`OPTIMIZE TABLE ${oneOf(["facts", "places", tableOf(TOTALS)])} FINAL`),
};

function modelFacts(): PlainFact[] {
  return [...model.values()].map(({ columns, verdicts }) => ({
    ...columns,
    entries: [...verdicts.values()].map(entryOf),
  }));
}

function someQuestion() {
  const fromMs = START_MS + oneOf([-DAY_MS, HOUR_MS, below(2 * HOUR_MS)]);
  const filter = oneOf([
    {},
    {},
    { environment: oneOf(ENVIRONMENTS) },
    { service: "shop", environments: ENVIRONMENTS.slice(1) },
  ]);
  return {
    detectors: DETECTORS,
    window: { fromMs, toMs: START_MS + SPAN_MS - oneOf([0, below(2 * HOUR_MS)]), ...filter },
    stepMs: oneOf([5 * MINUTE_MS, 15 * MINUTE_MS, HOUR_MS, 3 * HOUR_MS]),
    dimensions: DIMENSIONS,
    afterMs: oneOf([0, START_MS + below(SPAN_MS)]),
    staleReleases: oneOf([[], [{ service: "shop", release: "v0" }]]),
  };
}

test("every read equals a plain count, through moves, races, crashes, erasures and merges", async () => {
  for (const name of [
    "live",
    ...Object.keys(CHANGES),
    ...Array.from({ length: Number(process.env.SIGNALS_TEST_ROUNDS ?? 1) }, () => oneOf(Object.keys(CHANGES))),
  ]) {
    // A rebuild may be over, or still under way while the facts change.
    const rebuilding = rebuildRollups(warehouse);
    if (random.chance(0.5)) await rebuilding;
    await Promise.all([CHANGES[name]!(), rebuilding]);
    if (random.chance(0.5)) await rebuildRollups(warehouse);
    await expectPlainCounts(warehouse, modelFacts(), someQuestion());
  }
  const stored = (await plainFacts(warehouse)).map(({ session, endedMs }) => [session, endedMs]);
  expect(stored.sort()).toEqual(
    modelFacts()
      .map(({ session, endedMs }) => [session, endedMs])
      .sort(),
  );
});

test("each verdict keeps its own evidence and value", async () => {
  const detector = DETECTORS[0]!;
  const expected = [...model].flatMap(([sessionKey, { verdicts }]) => {
    const verdict = verdicts.get(detectorName(detector));
    return verdict ? [{ sessionKey, ...verdict.outcome }] : [];
  });
  const byKey = (a: { sessionKey: string }, b: { sessionKey: string }) => a.sessionKey.localeCompare(b.sessionKey);
  const read = await readVerdictsOfSessions(warehouse, [detector], [...model.keys(), keyOf(999)]);
  expect(read.sort(byKey)).toMatchObject(expected.sort(byKey));

  const times = expected.flatMap(({ occurrences }) => occurrences.map(({ atMs }) => atMs)).sort((a, b) => b - a);
  const first = await readOccurrences(warehouse, detector, { window: ALL, limit: 7 });
  const rest = await readOccurrences(warehouse, detector, { window: ALL, limit: 1000, after: first.at(-1) });
  expect([...first, ...rest].map(({ atMs }) => atMs)).toEqual(times);

  const values = expected.flatMap(({ value }) => value ?? []);
  const [metric] = await readMetric(warehouse, detector, { window: ALL });
  expect(metric).toMatchObject({ sessions: values.length, mean: values.reduce((a, b) => a + b) / values.length });
});

test("a read takes the rollup of an hour that has not changed, and only then", async () => {
  const seen = async () =>
    (await readTotals(warehouse, [DETECTORS[0]!], { window: ALL, stepMs: DAY_MS }))[0]!.sessions.seen;
  await warehouse.command("OPTIMIZE TABLE facts FINAL");
  expect(await rebuildRollups(warehouse)).toBe(false);
  const before = await seen();
  await warehouse.command(
    `ALTER TABLE ${tableOf(TOTALS)} UPDATE \`cells.seen\` = arrayMap(n -> toUInt32(2 * n), cells.seen) WHERE true SETTINGS mutations_sync = 2`,
  );
  expect(await seen()).toBe(2 * before);
  await write([...model.values()].map(({ columns }) => ({ columns, verdicts: [] })));
  expect(await seen()).toBe(before);
});

test("a cohort with too many keys to roll up is still sliced exactly", async () => {
  for (let n = 0; n < 2 * MAX_KEYS_PER_PLACE; n++) {
    const columns = columnsOf({ session: keyOf(1000 + n), endedMs: START_MS + n, cohorts: { tenant: `t${n % 150}` } });
    model.set(columns.session, { columns, verdicts: new Map() });
  }
  await write(evaluate([...model.keys()], DETECTORS.slice(0, 1)));
  await rebuildRollups(warehouse);
  await expectPlainCounts(warehouse, modelFacts(), { ...someQuestion(), window: ALL });
});
