/** Finds sessions for people to label. */
import type { Window } from "../schemas/time.js";
import { KEYS_PER_QUERY } from "./evidence.js";
import { inWindow, verdictsOf } from "./latest.js";
import { sliceKeysOf } from "./slices.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

export interface Candidate {
  sessionKey: string;
  sessionId: string;
  lot: number;
}

interface Query {
  window: Window;
  limit: number;
}

/** Each version has its own order, so that it is not judged on the very sessions that it was tuned on. */
const CANDIDATE = `toString(session) AS sessionKey, sessionId,
  bitShiftRight(sipHash64({signal:String}, {version:UInt32}, session), 12) AS lot`;

/** The first sessions with one verdict, in a random order that is the same on every call. */
export function readInRandomOrder(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit, status }: Query & { status: "match" | "no_match" },
): Promise<Candidate[]> {
  const { from, params } = verdictsOf(detector, window);
  return warehouse.select(`SELECT ${CANDIDATE} FROM ${from} AND status = {status:String} ORDER BY lot LIMIT ${limit}`, {
    ...params,
    status,
  });
}

/** Sessions that the version before decided the other way, or whose verdict contradicts its own score. */
export function readDisputed(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit }: Query,
): Promise<Candidate[]> {
  const { from, params } = verdictsOf(detector, window);
  const opposites = `SELECT session, status != 'match' FROM verdicts FINAL
    WHERE signal = {signal:String} AND version = {version:UInt32} - 1 AND status IN ('match', 'no_match')
      AND ${inWindow(window)}`;
  return warehouse.select(
    `SELECT ${CANDIDATE} FROM ${from} AND status IN ('match', 'no_match')
       AND ((session, status = 'match') IN (${opposites}) OR if(status = 'match', score < 0.5, score > 0.5))
     ORDER BY lot LIMIT ${limit}`,
    params,
  );
}

/** Sessions that a judge was unsure of, the least sure first. */
export function readNearMisses(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, limit }: Query,
): Promise<Candidate[]> {
  const { from, params } = verdictsOf(detector, window);
  return warehouse.select(
    `SELECT ${CANDIDATE} FROM ${from} AND score BETWEEN 0.25 AND 0.75 ORDER BY abs(score - 0.5), lot LIMIT ${limit}`,
    params,
  );
}

/** The slices that each session is in, by session key. The empty key stands for a missing label. */
export async function readSliceKeys(
  warehouse: Warehouse,
  sessionKeys: string[],
  by: string,
): Promise<Map<string, string[]>> {
  const slices = new Map<string, string[]>();
  for (let start = 0; start < sessionKeys.length; start += KEYS_PER_QUERY) {
    const rows = await warehouse.select<{ sessionKey: string; keys: string[] }>(
      `SELECT toString(session) AS sessionKey, ${sliceKeysOf(by, "{by:String}")} AS keys FROM sessions FINAL
       WHERE session IN {sessionKeys:Array(UUID)}`,
      { by, sessionKeys: sessionKeys.slice(start, start + KEYS_PER_QUERY) },
    );
    for (const { sessionKey, keys } of rows) slices.set(sessionKey, keys);
  }
  return slices;
}
