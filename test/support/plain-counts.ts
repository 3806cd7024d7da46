/** Checks every read that uses a rollup against a count of the sessions, made here with plain loops. */

import { expect } from "vitest";
import { passes, type Selection } from "../../src/schemas/selection.js";
import { floorTo, HOUR_MS } from "../../src/schemas/time.js";
import { groupBy } from "../../src/sessions/tree.js";
import { type Freshness, readBuckets } from "../../src/warehouse/buckets.js";
import { readVerdicts } from "../../src/warehouse/evidence.js";
import { ENTRIES, type SessionColumns, type VerdictEntry } from "../../src/warehouse/facts.js";
import { readSlices } from "../../src/warehouse/slices.js";
import { readTotals, readUsers } from "../../src/warehouse/totals.js";
import { readGaps, readTraffic } from "../../src/warehouse/traffic.js";
import { type DetectorVersion, detectorName } from "../../src/warehouse/verdicts.js";
import type { Warehouse } from "../../src/warehouse/warehouse.js";

export type PlainFact = SessionColumns & { entries: VerdictEntry[] };
type Row = SessionColumns & { verdict: VerdictEntry };

/** The rows that stand, picked from all the stored ones with none of the product's SQL. */
export async function plainFacts(warehouse: Warehouse): Promise<PlainFact[]> {
  const rows = await warehouse.select<PlainFact & { gone: boolean }>(
    `SELECT *, ${ENTRIES} AS entries FROM facts ORDER BY rev`,
  );
  const latest = new Map(
    rows.map((row) => [JSON.stringify([row.hourMs, row.environment, row.service, row.session]), row]),
  );
  return [...latest.values()].filter((row) => !row.gone);
}

const having = (rows: Row[], ...statuses: string[]) => rows.filter((row) => statuses.includes(row.verdict.status));
const sum = (rows: Row[], pick: (row: Row) => number) => rows.reduce((total, row) => total + pick(row), 0);
const usersOf = (rows: Row[]) => new Set(rows.map((row) => row.userId).filter(Boolean)).size;
const eligibleOf = (rows: Row[]) => rows.filter((row) => row.verdict.status !== "out_of_scope");
const shareOf = (rows: Row[]) => ({
  evaluated: having(rows, "match", "no_match").length,
  matched: having(rows, "match").length,
});
const stepsOf = (rows: Row[], stepMs: number) =>
  [...groupBy(rows, (row) => floorTo(row.endedMs, stepMs))].sort(([a], [b]) => a - b);

function totalsOf(rows: Row[], stepMs: number) {
  const [matches, eligible] = [having(rows, "match"), eligibleOf(rows)];
  return {
    sessions: {
      seen: rows.length,
      eligible: eligible.length,
      notSampled: having(rows, "not_sampled").length,
      pending: having(rows, "pending").length,
      errors: having(rows, "error").length,
      ...shareOf(rows),
    },
    occurrences: sum(matches, (row) => row.verdict.occurrences),
    traces: { affected: sum(matches, (row) => row.verdict.traces), eligible: sum(eligible, (row) => row.traces) },
    costUsd: expect.closeTo(
      sum(matches, (row) => row.costUsd),
      9,
    ),
    eligibleCostUsd: expect.closeTo(
      sum(eligible, (row) => row.costUsd),
      9,
    ),
    firstSeenMs: Math.min(...matches.map((row) => row.verdict.firstMs)),
    lastSeenMs: Math.max(...matches.map((row) => row.verdict.lastMs)),
    steps: new Map(stepsOf(rows, stepMs).map(([startMs, step]) => [startMs, shareOf(step)])),
  };
}

function bucketsOf(all: Row[], stepMs: number, { afterMs, staleReleases }: Freshness) {
  const isStale = (row: Row) => staleReleases.some((one) => one.service === row.service && one.release === row.release);
  return stepsOf(all, stepMs).map(([startMs, rows]) => {
    const fresh = rows.filter((row) => row.verdict.live && row.endedMs > afterMs && !isStale(row));
    return {
      startMs,
      seen: rows.length,
      ...shareOf(rows),
      errors: having(rows, "error").length,
      liveEvaluated: shareOf(fresh).evaluated,
      liveMatched: having(fresh, "match").filter((row) => row.verdict.lastMs > afterMs).length,
      liveErrors: having(rows, "error").filter((row) => row.verdict.live).length,
    };
  });
}

function slicesOf(rows: Row[], dimensions: string[]) {
  const keysOf = (row: Row, by: string): string[] => {
    const keys = [
      { model: row.models, tool: row.tools, provider: row.providers }[by] ?? row[by] ?? row.cohorts[by] ?? "",
    ].flat();
    return keys.length ? keys : [""];
  };
  return dimensions.flatMap((by) => {
    const evaluated = having(rows, "match", "no_match");
    const keys = [...new Set(evaluated.flatMap((row) => keysOf(row, by)))];
    return keys.map((key) => ({ by, key, ...shareOf(evaluated.filter((row) => keysOf(row, by).includes(key))) }));
  });
}

const sorted = (items: object[]) => items.map((item) => JSON.stringify(item)).sort();

export interface Question extends Freshness {
  /** Of different signals. The first is also read alone. */
  detectors: DetectorVersion[];
  window: Selection;
  stepMs: number;
  dimensions: string[];
}

export async function expectPlainCounts(warehouse: Warehouse, facts: PlainFact[], question: Question): Promise<void> {
  const { detectors, window, stepMs, dimensions } = question;
  const chosen = facts.filter(
    (fact) => fact.endedMs >= window.fromMs && fact.endedMs < window.toMs && passes(window, fact),
  );
  const rowsOf = (detector: DetectorVersion): Row[] =>
    chosen.flatMap((fact) =>
      fact.entries
        .filter((entry) => entry.detector === detectorName(detector))
        .map((verdict) => ({ ...fact, verdict })),
    );
  const first = detectors[0]!;
  const [totals, users, buckets, slices, newest, gaps, traffic] = await Promise.all([
    readTotals(warehouse, detectors, { window, stepMs }),
    readUsers(warehouse, detectors, window),
    readBuckets(
      warehouse,
      detectors.map((one) => ({ ...one, staleReleases: question.staleReleases })),
      question,
    ),
    readSlices(warehouse, first, { window, dimensions }),
    readVerdicts(warehouse, first, { window, status: "match", limit: 5 }),
    readGaps(warehouse, window),
    readTraffic(warehouse, { window, stepMs: HOUR_MS }),
  ]);
  expect(totals).toEqual(detectors.map((detector) => ({ ...detector, ...totalsOf(rowsOf(detector), stepMs) })));
  expect(users).toEqual(
    detectors
      .map(rowsOf)
      .map((rows) => ({ affected: usersOf(having(rows, "match")), eligible: usersOf(eligibleOf(rows)) })),
  );
  expect(buckets).toEqual(new Map(detectors.map((one) => [one.signalKey, bucketsOf(rowsOf(one), stepMs, question)])));
  expect(sorted(slices)).toEqual(sorted(slicesOf(rowsOf(first), dimensions)));
  const ends = having(rowsOf(first), "match").map((row) => row.endedMs);
  expect(newest.map((verdict) => verdict.endedMs)).toEqual(ends.sort((a, b) => b - a).slice(0, 5));
  const count = (test: (fact: PlainFact) => unknown) => chosen.filter(test).length;
  expect(gaps).toEqual({
    total: chosen.length,
    partial: count((fact) => fact.partial),
    sessionId: count((fact) => !fact.named),
    userId: count((fact) => !fact.userId),
    release: count((fact) => !fact.release),
    content: count((fact) => !fact.hasContent),
  });
  const steps = groupBy(chosen, ({ environment, service, release, hourMs }) =>
    JSON.stringify({ environment, service, release, startMs: hourMs }),
  );
  expect(sorted(traffic)).toEqual(
    sorted([...steps].map(([step, own]) => ({ ...JSON.parse(step), sessions: own.length }))),
  );
}
