import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { tempFolder } from "../../test/support/server.js";
import { Random } from "../demo/random.js";
import { DAY_MS, HOUR_MS } from "../schemas/time.js";
import { VerdictStatus } from "../schemas/verdict.js";
import { readBuckets } from "./buckets.js";
import { openEmbeddedWarehouse } from "./embedded.js";
import { readVerdicts } from "./evidence.js";
import { migrateWarehouse } from "./migrations.js";
import { readTotals } from "./totals.js";
import type { Warehouse } from "./warehouse.js";

const START_MS = Date.UTC(2025, 0, 1);
const window = { fromMs: START_MS + 2.3 * DAY_MS, toMs: START_MS + 6.1 * DAY_MS };
const stepMs = 6 * HOUR_MS;
/** More than fit in one mask. */
const detectors = Array.from({ length: 70 }, (_, index) => ({ signalId: `s${index >> 1}`, version: 1 + (index % 2) }));

const random = new Random(7);
const below = (count: number) => Math.floor(random.next() * count);

/** Each write has some of the detectors, and may move its session in time. */
const writes = Array.from({ length: 240 }, (_, index) => {
  const writtenMs = START_MS + (index * 8 * DAY_MS) / 240;
  const hex = createHash("md5")
    .update(`${below(90)}`)
    .digest("hex");
  const endedMs = writtenMs - below(2 * DAY_MS);
  const shared = {
    session: hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
    rev: writtenMs * 1000,
    endedMs,
    userId: below(5) ? `user-${below(25)}` : "",
    release: `v${below(3)}`,
    traces: 1 + below(5),
    costUsd: below(16) / 8,
  };
  const share = random.next();
  return [...detectors, { signalId: "s0", version: 3 }, { signalId: "other", version: 1 }]
    .filter(() => random.chance(share))
    .map(({ signalId, version }) => ({
      ...shared,
      signal: signalId,
      version,
      status: ["withdrawn", ...VerdictStatus.options, "match"][below(8)]!,
      live: random.chance(0.7),
      occurrenceCount: 1 + below(3),
      affectedTraces: 1 + below(2),
      firstMs: endedMs - 2 * DAY_MS - below(1000),
      lastMs: endedMs - below(DAY_MS),
    }));
});
type Row = (typeof writes)[0][0];

function latestOf({ signalId, version }: (typeof detectors)[0]): Row[] {
  const own = writes.flat().filter((row) => row.signal === signalId && row.version === version);
  return [...new Map(own.map((row) => [row.session, row])).values()].filter(
    (row) => row.status !== "withdrawn" && row.endedMs >= window.fromMs && row.endedMs < window.toMs,
  );
}

const having = (rows: Row[], ...statuses: string[]) => rows.filter((row) => statuses.includes(row.status));
const sum = (rows: Row[], field: keyof Row) => rows.reduce((total, row) => total + Number(row[field]), 0);
const usersOf = (rows: Row[]) => new Set(rows.map((row) => row.userId).filter(Boolean)).size;
const stepOf = (row: Row) => Math.floor(row.endedMs / stepMs) * stepMs;
const stepsOf = (rows: Row[]) =>
  [...new Set(rows.map(stepOf))].sort().map((step) => [step, rows.filter((row) => stepOf(row) === step)] as const);
const shareOf = (rows: Row[]) => ({
  evaluated: having(rows, "match", "no_match").length,
  matched: having(rows, "match").length,
});

const folder = tempFolder();
let warehouse: Warehouse;

beforeAll(async () => {
  warehouse = await openEmbeddedWarehouse(folder);
  await migrateWarehouse(warehouse);
  await warehouse.command("SYSTEM STOP MERGES verdicts");
  // Out of order, and a third of them twice.
  for (const part of [2, 0, 1, 0]) await warehouse.insert("verdicts", writes.filter((_, at) => at % 3 === part).flat());
});

afterAll(async () => {
  await warehouse.close();
  rmSync(folder, { recursive: true });
});

test("totals count each session's latest verdict once", async () => {
  const expected = detectors.map((detector) => {
    const rows = latestOf(detector);
    const [matches, eligible] = [having(rows, "match"), rows.filter((row) => row.status !== "out_of_scope")];
    return {
      ...detector,
      sessions: {
        seen: rows.length,
        eligible: eligible.length,
        notSampled: having(rows, "not_sampled").length,
        pending: having(rows, "pending").length,
        errors: having(rows, "error").length,
        ...shareOf(rows),
      },
      occurrences: sum(matches, "occurrenceCount"),
      traces: { affected: sum(matches, "affectedTraces"), eligible: sum(eligible, "traces") },
      users: { affected: usersOf(matches), eligible: usersOf(eligible) },
      costUsd: sum(matches, "costUsd"),
      eligibleCostUsd: sum(eligible, "costUsd"),
      firstSeenMs: Math.min(...matches.map((row) => row.firstMs)),
      lastSeenMs: Math.max(...matches.map((row) => row.lastMs)),
      steps: new Map(stepsOf(rows).map(([startMs, step]) => [startMs, shareOf(step)])),
    };
  });
  expect(expected.at(-1)?.users.affected).toBeGreaterThan(1);
  expect(await readTotals(warehouse, detectors, { window, stepMs })).toEqual(expected);
});

test("so do buckets, whose live part leaves out what came before a fix", async () => {
  const afterMs = START_MS + 3.5 * DAY_MS;
  const current = detectors.filter(({ version }) => version === 2);
  const expected = current.map((detector) => {
    const buckets = stepsOf(latestOf(detector)).map(([startMs, rows]) => {
      const fresh = rows.filter((row) => row.live && row.endedMs > afterMs && row.release !== "v0");
      return {
        startMs,
        seen: rows.length,
        ...shareOf(rows),
        errors: having(rows, "error").length,
        liveEvaluated: shareOf(fresh).evaluated,
        liveMatched: having(fresh, "match").filter((row) => row.lastMs > afterMs).length,
        liveErrors: having(rows, "error").filter((row) => row.live).length,
      };
    });
    return [detector.signalId, buckets] as const;
  });
  const query = { window, stepMs, afterMs, staleReleases: ["v0"] };
  expect(await readBuckets(warehouse, current, query)).toEqual(new Map(expected));
});

test("so does a read of one detector, also while parts are added and merged", async () => {
  async function check(detector: (typeof detectors)[0]) {
    const read = await readVerdicts(warehouse, detector, { window, status: "match", limit: 100 });
    const expected = having(latestOf(detector), "match").sort((a, b) => b.endedMs - a.endedMs);
    expect(read.map((row) => [row.sessionKey, row.endedMs])).toEqual(expected.map((row) => [row.session, row.endedMs]));
  }
  await check(detectors[0]!);
  await warehouse.command("SYSTEM START MERGES verdicts");
  let isMerging = true;
  const merging = (async () => {
    for (let round = 0; round < 4; round++) {
      await warehouse.insert("verdicts", writes.filter((_, at) => at % 4 === round).flat());
      await warehouse.command("OPTIMIZE TABLE verdicts FINAL");
    }
    isMerging = false;
  })();
  for (let index = 0; isMerging; index++) await check(detectors[index % detectors.length]!);
  await merging;
});
