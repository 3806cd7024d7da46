/** What two releases did side by side, summed by time and by user. `measures/canary` makes a verdict of it. */
import type { Selection } from "../schemas/selection.js";
import { detectorLiteral, factsIn, IS_EVALUATED, isOneOf, literal } from "./selection.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

export interface Rivals {
  window: Selection;
  canary: string;
  other: string;
}

function sessionsOf({ window, canary, other }: Rivals): string {
  return `(SELECT *, release = ${literal(canary)} AS isCanary FROM ${factsIn(window)}
           WHERE ${isOneOf("release", [canary, other])})`;
}

/** On one release: a session matches if its value is above the level, and counts for `share` of a match if it is at it. */
export interface Level {
  above: number;
  share: number;
}

/** A way to count a detector's matches. A metric's needs a level for each release. */
export interface Probe {
  detector: DetectorVersion;
  levels?: { canary: Level; other: Level };
}

const float = (value: number): string => `toFloat64('${value}')`;

function matchOf({ detector, levels }: Probe, status: string): string {
  if (!levels) return `toFloat64(${status} = 'match')`;
  const value = `metrics[${detectorLiteral(detector)}]`;
  const at = ({ above, share }: Level): string =>
    `multiIf(${value} > ${float(above)}, 1., ${value} = ${float(above)}, ${float(share)}, 0.)`;
  return `if(${status} ${IS_EVALUATED}, if(isCanary, ${at(levels.canary)}, ${at(levels.other)}), 0.)`;
}

/** A session with no user, or with an id that is no person's, is a user of its own. */
const userOf = (sharedIds: string[]): string =>
  `if(userHash IN (${["0", ...sharedIds]}), cityHash64(session), userHash)`;

export interface Users {
  /** Hashes, as decimal text. */
  sharedIds: string[];
  medianSessions: number;
}

/** An id is shared if it has at least this `share` of each release's sessions, and this many `sessions` on each. */
export async function readCanaryUsers(
  warehouse: Warehouse,
  rivals: Rivals,
  least: { share: number; sessions: number },
): Promise<Users> {
  const shared = await warehouse.select<{ id: string }>(
    `SELECT toString(userHash) AS id FROM (
       SELECT userHash, countIf(isCanary) AS own, countIf(NOT isCanary) AS others,
         least(own / sum(own) OVER (), others / sum(others) OVER ()) AS share
       FROM ${sessionsOf(rivals)} GROUP BY userHash)
     WHERE share >= ${least.share} AND least(own, others) >= ${least.sessions}`,
  );
  const sharedIds = shared.map(({ id }) => id);
  const [row] = await warehouse.select<{ median: number }>(
    `SELECT quantileExact(0.5)(size) AS median
     FROM (SELECT count() AS size FROM ${sessionsOf(rivals)} GROUP BY ${userOf(sharedIds)})`,
  );
  return { sharedIds, medianSessions: row?.median ?? 1 };
}

export interface Probing {
  probes: Probe[];
  sharedIds: string[];
}

/** Each list has an element for each probe. `size` is how many sessions the user has on both releases. */
function probed(rivals: Rivals, { probes, sharedIds }: Probing): string {
  const statuses = `arrayMap(slot -> if(slot > 0, toString(verdicts.status[slot]), ''),
    [${probes.map(({ detector }) => `indexOf(verdicts.detector, ${detectorLiteral(detector)})`)}])`;
  return `(SELECT *, count() OVER (PARTITION BY user) AS size FROM (
    WITH ${statuses} AS statuses
    SELECT isCanary, startedMs, ${userOf(sharedIds)} AS user,
      arrayMap(status -> status ${IS_EVALUATED}, statuses) AS areEvaluated,
      arrayMap(status -> status = 'error', statuses) AS areErrors,
      arrayMap(status -> status = 'out_of_scope', statuses) AS areOutOfScope,
      arrayMap(status -> status = '', statuses) AS areUnseen,
      [${probes.map((probe, index) => matchOf(probe, `statuses[${index + 1}]`))}] AS areMatches
    FROM ${sessionsOf(rivals)}))`;
}

/** One release's sessions that began in one step. Each list has an element for each probe. */
export interface StepSums
  extends Record<
    "evaluated" | "matched" | "cappedEvaluated" | "cappedMatched" | "errors" | "outOfScope" | "unseen",
    number[]
  > {
  startMs: number;
  isCanary: number;
  sessions: number;
}

/** In order of time. In the capped sums, the sessions of a user who has more than `cap` add up to `cap`. */
export function readCanarySteps(
  warehouse: Warehouse,
  rivals: Rivals,
  { stepMs, cap, ...probing }: Probing & { stepMs: number; cap: number },
): Promise<StepSums[]> {
  const capped = (list: string): string => `sumForEach(arrayMap(one -> one * least(1., ${cap} / size), ${list}))`;
  return warehouse.select(
    `SELECT startedMs - startedMs % ${stepMs} AS startMs, isCanary, count() AS sessions,
       sumForEach(areEvaluated) AS evaluated, sumForEach(areMatches) AS matched,
       ${capped("areEvaluated")} AS cappedEvaluated, ${capped("areMatches")} AS cappedMatched,
       sumForEach(areErrors) AS errors, sumForEach(areOutOfScope) AS outOfScope, sumForEach(areUnseen) AS unseen
     FROM ${probed(rivals, probing)} GROUP BY startMs, isCanary ORDER BY startMs`,
  );
}

/** The users of one release who have the same counts on one probe. */
export interface UserSums extends Record<"users" | "sessions" | "evaluated" | "matched", number> {
  /** From 0. */
  probe: number;
  isCanary: number;
}

export function readCanaryUserSums(warehouse: Warehouse, rivals: Rivals, probing: Probing): Promise<UserSums[]> {
  return warehouse.select(
    `SELECT slot - 1 AS probe, isCanary, size AS sessions, evaluated, matched, count() AS users FROM (
       SELECT isCanary, size, sumForEach(areEvaluated) AS evaluatedOfEach, sumForEach(areMatches) AS matchedOfEach
       FROM ${probed(rivals, probing)} GROUP BY user, isCanary, size)
     ARRAY JOIN arrayEnumerate(evaluatedOfEach) AS slot, evaluatedOfEach AS evaluated, matchedOfEach AS matched
     WHERE evaluated > 0 GROUP BY probe, isCanary, sessions, evaluated, matched`,
  );
}

/** A value that a session had, and the shares of the sessions that were above it and at it. */
export interface Quantile {
  value: number;
  above: number;
  at: number;
}

/** For one release, a quantile of a metric for each of the shares. None if it has no values. */
export async function readReleaseQuantiles(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, release, shares }: { window: Selection; release: string; shares: readonly number[] },
): Promise<Quantile[]> {
  const name = detectorLiteral(detector);
  const values = `(SELECT metrics[${name}] AS own FROM ${factsIn(window)}
                   WHERE release = ${literal(release)} AND mapContains(metrics, ${name}))`;
  return warehouse.select(
    `WITH (SELECT quantilesExact(${shares})(own) FROM ${values}) AS quantiles
     SELECT any(quantiles[slot]) AS value, avg(own > quantiles[slot]) AS above, avg(own = quantiles[slot]) AS at
     FROM ${values} ARRAY JOIN arrayEnumerate(quantiles) AS slot GROUP BY slot ORDER BY slot`,
  );
}

/** The keys of the canary's matched sessions, one for each user: the newest, or for a metric the highest. */
export async function readCanarySamples(
  warehouse: Warehouse,
  rivals: Rivals,
  { detector, limit }: { detector: DetectorVersion; limit: number },
): Promise<string[]> {
  const name = detectorLiteral(detector);
  const rows = await warehouse.select<{ key: string }>(
    `SELECT toString(session) AS key FROM ${sessionsOf(rivals)}
     WHERE isCanary AND (has(matched, ${name}) OR mapContains(metrics, ${name}))
     ORDER BY metrics[${name}] DESC, endedMs DESC, session LIMIT 1 BY ${userOf([])} LIMIT ${limit}`,
  );
  return rows.map(({ key }) => key);
}
