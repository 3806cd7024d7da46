/** Finds sessions for people to label. */
import type { Selection } from "../schemas/selection.js";
import { detectorLiteral, factsOfSessions, IS_EVALUATED, literal, selectByKeys, verdictsOf } from "./selection.js";
import { sliceKeysOf } from "./slices.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

export interface Candidate {
  sessionKey: string;
  sessionId: string;
  /** Its place in the random order. */
  rank: number;
}

interface Query {
  window: Selection;
  limit: number;
}

/** Each version has its own order, so that it is not judged on the very sessions that it was tuned on. */
const candidateOf = ({ signalKey, version }: DetectorVersion): string => `toString(session) AS sessionKey, sessionId,
  bitShiftRight(sipHash64(${literal(signalKey)}, toUInt32(${version}), session), 12) AS rank`;

/** The detector's verdicts, each with its `score` or NULL. */
function withScores(detector: DetectorVersion, window: Selection): string {
  const scores = `SELECT session, score FROM evidence FINAL WHERE detector = ${detectorLiteral(detector)} AND score IS NOT NULL`;
  return `${verdictsOf(detector, window)} AS own LEFT JOIN (${scores}) AS scored USING (session)`;
}

/** The first sessions with one verdict, in a random order that is the same on every call. */
export function readInRandomOrder(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit, status }: Query & { status: "match" | "no_match" },
): Promise<Candidate[]> {
  return warehouse.select(
    `SELECT ${candidateOf(detector)} FROM ${verdictsOf(detector, window)}
     WHERE status = '${status}' ORDER BY rank LIMIT ${limit}`,
  );
}

/** Sessions that the version before decided the other way, or whose verdict contradicts its own score. */
export function readDisputed(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit }: Query,
): Promise<Candidate[]> {
  const earlier = detectorLiteral({ ...detector, version: detector.version - 1 });
  return warehouse.select(
    `WITH indexOf(verdicts.detector, ${earlier}) AS earlierSlot, verdicts.status[earlierSlot] AS earlierStatus
     SELECT ${candidateOf(detector)} FROM ${withScores(detector, window)}
     WHERE status ${IS_EVALUATED} AND (
       (earlierSlot > 0 AND earlierStatus ${IS_EVALUATED} AND earlierStatus != status)
       OR if(status = 'match', score < 0.5, score > 0.5))
     ORDER BY rank LIMIT ${limit}`,
  );
}

/** Sessions that a judge was unsure of, the least sure first. */
export function readNearMisses(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit }: Query,
): Promise<Candidate[]> {
  return warehouse.select(
    `SELECT ${candidateOf(detector)} FROM ${withScores(detector, window)}
     WHERE score BETWEEN 0.25 AND 0.75 ORDER BY abs(score - 0.5), rank LIMIT ${limit}`,
  );
}

/** The slices that each session is in, by session key. The empty key stands for a missing label. */
export async function readSliceKeys(
  warehouse: Warehouse,
  sessionKeys: string[],
  by: string,
): Promise<Map<string, string[]>> {
  const rows = await selectByKeys<{ session: string; keys: string[] }>(
    warehouse,
    sessionKeys,
    (some) => `SELECT session, ${sliceKeysOf(by)} AS keys FROM ${factsOfSessions(some)}`,
  );
  return new Map(rows.map(({ session, keys }) => [session, keys]));
}
