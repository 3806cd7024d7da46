/** Who and what is behind one detector's matches. These read the facts, so they suit short windows or few signals. */
import type { Selection } from "../schemas/selection.js";
import { detectorLiteral, factsIn, IS_EVALUATED, verdictsOf } from "./selection.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

export interface Reach {
  evaluated: number;
  matched: number;
  users: number;
  /** The matches of the user who has the most, and those that name no user. */
  mostOfOneUser: number;
  withoutUser: number;
}

export async function readReach(warehouse: Warehouse, detector: DetectorVersion, window: Selection): Promise<Reach> {
  const [row] = await warehouse.select<Reach>(
    `SELECT sum(sessions) AS evaluated, sum(matches) AS matched, countIf(matches > 0 AND userHash != 0) AS users,
       maxIf(matches, userHash != 0) AS mostOfOneUser, sumIf(matches, userHash = 0) AS withoutUser
     FROM (SELECT userHash, count() AS sessions, countIf(status = 'match') AS matches
           FROM ${verdictsOf(detector, window)} WHERE status ${IS_EVALUATED} GROUP BY userHash)`,
  );
  return row ?? { evaluated: 0, matched: 0, users: 0, mostOfOneUser: 0, withoutUser: 0 };
}

export interface SampleSize {
  traces: number;
  users: number;
  costUsd: number;
}

/** What the evaluated sessions hold, which for a sampled judge is less than those in scope do. */
export async function readSampleSize(
  warehouse: Warehouse,
  detector: DetectorVersion,
  window: Selection,
): Promise<SampleSize> {
  const [row] = await warehouse.select<SampleSize>(
    `SELECT sum(one.traces) AS traces, uniqExactIf(userHash, userHash != 0) AS users, sum(one.costUsd) AS costUsd
     FROM ${verdictsOf(detector, window)} AS one WHERE status ${IS_EVALUATED}`,
  );
  return row ?? { traces: 0, users: 0, costUsd: 0 };
}

/** A detector, with the level above which a session matches if it is a metric. */
export interface Matcher extends DetectorVersion {
  above?: number | undefined;
}

function conditionsOf({ above, ...detector }: Matcher): { isEvaluated: string; isMatch: string } {
  const name = detectorLiteral(detector);
  const slot = `indexOf(verdicts.detector, ${name})`;
  const isEvaluated = `(${slot} > 0 AND verdicts.status[${slot}] ${IS_EVALUATED})`;
  const isHigh = `(mapContains(metrics, ${name}) AND metrics[${name}] > ${above})`;
  return { isEvaluated, isMatch: above === undefined ? `has(matched, ${name})` : isHigh };
}

/** Of the sessions that two detectors both evaluated, how many each matched. */
export interface Overlap {
  evaluated: number;
  own: number;
  other: number;
  both: number;
}

/** One for each of `others`, in their order. */
export async function readOverlaps(
  warehouse: Warehouse,
  matcher: Matcher,
  { others, window }: { others: Matcher[]; window: Selection },
): Promise<Overlap[]> {
  if (!others.length) return [];
  const own = conditionsOf(matcher);
  const counts = others
    .map(conditionsOf)
    .map(
      ({ isEvaluated, isMatch }) =>
        `[countIf(${isEvaluated}), countIf(${isEvaluated} AND isOwn), countIf(${isMatch}), countIf(${isMatch} AND isOwn)]`,
    );
  const [row] = await warehouse.select<{ counts: [number, number, number, number][] }>(
    `WITH ${own.isMatch} AS isOwn SELECT [${counts}] AS counts FROM ${factsIn(window)} WHERE ${own.isEvaluated}`,
  );
  return (row?.counts ?? []).map(([evaluated, own, other, both]) => ({ evaluated, own, other, both }));
}
