/** The figures of the list of signals. */
import type { Funnel } from "../schemas/api/measures.js";
import type { Selection } from "../schemas/selection.js";
import { HOUR_MS } from "../schemas/time.js";
import { cellsOf } from "./rollups/rollup.js";
import { BUCKETS, TOTALS, USERS } from "./rollups/shapes.js";
import { detectorLiteral } from "./selection.js";
import { type DetectorVersion, detectorName } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

export interface Impact {
  affected: number;
  eligible: number;
}

export interface Totals extends DetectorVersion {
  sessions: Funnel;
  occurrences: number;
  traces: Impact;
  costUsd: number;
  eligibleCostUsd: number;
  firstSeenMs: number;
  lastSeenMs: number;
  /** By the start of each step that has a verdict. */
  steps: Map<number, { evaluated: number; matched: number }>;
}

const SUMMED = [
  ...["seen", "eligible", "notSampled", "pending", "errors", "evaluated", "matches"],
  ...["occurrences", "affectedTraces", "eligibleTraces", "matchedCostUsd", "eligibleCostUsd"],
];

type Steps = [startMs: number, evaluated: number, matched: number][];

interface Row extends Omit<Funnel, "matched"> {
  detector: string;
  matches: number;
  occurrences: number;
  affectedTraces: number;
  eligibleTraces: number;
  matchedCostUsd: number;
  eligibleCostUsd: number;
  firstMs: number;
  lastMs: number;
  steps: Steps;
}

function totalsOf(detector: DetectorVersion, row: Partial<Row> = {}): Totals {
  const { seen = 0, eligible = 0, notSampled = 0, pending = 0, errors = 0, evaluated = 0, matches = 0 } = row;
  return {
    ...detector,
    sessions: { seen, eligible, notSampled, pending, errors, evaluated, matched: matches },
    occurrences: row.occurrences ?? 0,
    traces: { affected: row.affectedTraces ?? 0, eligible: row.eligibleTraces ?? 0 },
    costUsd: row.matchedCostUsd ?? 0,
    eligibleCostUsd: row.eligibleCostUsd ?? 0,
    firstSeenMs: matches ? (row.firstMs ?? 0) : Infinity,
    lastSeenMs: matches ? (row.lastMs ?? 0) : -Infinity,
    steps: new Map(row.steps?.map(([startMs, evaluated, matched]) => [startMs, { evaluated, matched }])),
  };
}

const sumsOf = (from: string): string => `${SUMMED.map((name) => `sum(${from}.${name}) AS ${name}`)},
  minIf(${from}.firstMs, ${from}.matches > 0) AS firstMs, max(${from}.lastMs) AS lastMs`;

/** One for each detector, in their order. A step is a multiple of five minutes. */
export async function readTotals(
  warehouse: Warehouse,
  detectors: DetectorVersion[],
  { window, stepMs }: { window: Selection; stepMs: number },
): Promise<Totals[]> {
  const [rows, finer] = await Promise.all([
    warehouse.select<Row>(
      `SELECT detector, ${sumsOf("byStep")}, groupArray([step, byStep.evaluated, byStep.matches]) AS steps
       FROM (SELECT detector, toUInt64(hourMs - hourMs % ${stepMs}) AS step, ${sumsOf("cell")}
             FROM ${cellsOf(TOTALS, { window, detectors })} AS cell GROUP BY detector, step) AS byStep
       GROUP BY detector`,
    ),
    stepMs % HOUR_MS === 0
      ? []
      : warehouse.select<Pick<Row, "detector" | "steps">>(
          `SELECT detector, groupArray(point) AS steps
           FROM (SELECT detector, [toUInt64(startMs - startMs % ${stepMs}) AS step, sum(evaluated), sum(matches)] AS point
                 FROM ${cellsOf(BUCKETS, { window, detectors })} GROUP BY detector, step)
           GROUP BY detector`,
        ),
  ]);
  const byName = new Map<string, Partial<Row>>(rows.map((row) => [row.detector, row]));
  for (const row of finer) byName.set(row.detector, { ...byName.get(row.detector), ...row });
  return detectors.map((detector) => totalsOf(detector, byName.get(detectorName(detector))));
}

/** Each user gets a mask with a bit for each detector, so one pass over the users serves this many. */
const DETECTORS_PER_PASS = 64;

/** Exact distinct users, for each detector in their order. Unlike the totals, this takes longer with more sessions. */
export async function readUsers(
  warehouse: Warehouse,
  detectors: DetectorVersion[],
  window: Selection,
): Promise<Impact[]> {
  const impacts = detectors.map(() => ({ affected: 0, eligible: 0 }));
  for (let start = 0; start < detectors.length; start += DETECTORS_PER_PASS) {
    const names = detectors.slice(start, start + DETECTORS_PER_PASS).map(detectorLiteral);
    const rows = await warehouse.select<{ isAffected: boolean; slot: number; total: number }>(
      `SELECT isAffected, arrayJoin(bitPositionsToArray(mask)) AS slot, sum(size) AS total FROM (
         SELECT isAffected, mask, count() AS size FROM (
           SELECT groupBitOrIf(bits, isMatch) AS affected, groupBitOr(bits) AS eligible FROM (
             SELECT isMatch, users, arraySum(arrayMap(name -> transform(name, [${names}],
               arrayMap(bit -> bitShiftLeft(toUInt64(1), bit), range(${names.length})), toUInt64(0)), detectors)) AS bits
             FROM ${cellsOf(USERS, { window })} WHERE bits != 0)
           ARRAY JOIN users AS user GROUP BY user)
         ARRAY JOIN [true, false] AS isAffected, [affected, eligible] AS mask
         GROUP BY isAffected, mask)
       GROUP BY isAffected, slot`,
    );
    for (const { isAffected, slot, total } of rows) {
      const impact = impacts[start + slot];
      if (impact) impact[isAffected ? "affected" : "eligible"] = total;
    }
  }
  return impacts;
}
