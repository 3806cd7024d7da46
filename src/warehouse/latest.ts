/** Which rows count: the latest revision of each key, if its session was last active in the window. */
import { HOUR_MS, type Window } from "../schemas/time.js";
import type { DetectorVersion } from "./verdicts.js";

/** A row is written after its session ends, by a clock that may be this far behind the collector's. */
const CLOCK_SKEW_MS = HOUR_MS;

/** Skips old partitions. It keeps every revision that is in the window, or outranks one that is. */
export function writtenFor({ fromMs }: Window): string {
  return `written >= toDateTime(${Math.max(0, Math.floor((fromMs - CLOCK_SKEW_MS) / 1000))})`;
}

/** Apply it only after deduplication, or a stale revision comes back to life. */
export function isWithin(column: string, { fromMs, toMs }: Window): string {
  return `${column} >= ${Math.floor(fromMs)} AND ${column} < ${Math.ceil(toMs)}`;
}

/** For a table that is read with FINAL. */
export const inWindow = (window: Window): string => `${writtenFor(window)} AND ${isWithin("endedMs", window)}`;

const PLACE = "_part_starting_offset + _part_offset";

/** A FROM and WHERE clause, with its parameters, for one detector version's verdicts. FINAL takes four times as long. */
export function verdictsOf(
  detector: DetectorVersion,
  window: Window,
): { from: string; params: Record<string, unknown> } {
  const all = `verdicts WHERE signal = {signal:String} AND version = {version:UInt32} AND ${writtenFor(window)}`;
  return {
    from: `${all} AND ${PLACE} IN (SELECT argMax(${PLACE}, rev) FROM ${all} GROUP BY session)
             AND status != 'withdrawn' AND ${isWithin("endedMs", window)}`,
    params: { signal: detector.signalId, version: detector.version },
  };
}
