/**
 * Reads many detectors' verdicts at once. One write gives a session a verdict for each detector, so there are far fewer
 * writes than rows. Each write becomes bit masks with a bit for each detector, and only the masks are deduplicated and
 * counted. With 50 signals that is ten times as fast as FINAL.
 */
import type { Window } from "../schemas/time.js";
import { VerdictStatus } from "../schemas/verdict.js";
import { isWithin, writtenFor } from "./latest.js";
import type { DetectorVersion } from "./verdicts.js";

/**
 * A subquery with a row for each write in the window. It has `activeMs`, `word` (which 64 slots its masks are for),
 * `latest` (the verdicts that no later write has replaced) and `columns`, which are aggregates that may use `bit`.
 *
 * A detector's slot is its place in `detectors`, where the versions of one signal stand together and rise by one.
 */
export function writesOf(
  detectors: DetectorVersion[],
  window: Window,
  columns: string[],
): { writes: string; params: Record<string, unknown> } {
  const signals = new Map<string, { slot: number; first: number; last: number }>();
  for (const [slot, { signalId, version }] of detectors.entries()) {
    signals.set(signalId, { slot, first: version, ...signals.get(signalId), last: version });
  }
  const ofSignal = (field: "slot" | "first" | "last"): string => {
    const values = [...signals.values()].map((signal) => signal[field]);
    return `transform(signal, {signals:Array(String)}, CAST([${values}], 'Array(UInt32)'), toUInt32(0))`;
  };
  const later = "PARTITION BY id ORDER BY rev DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING";
  // Half of a session's key, which is a hash, tells sessions apart. Each further word acts as a session of its own.
  const writes = `(
    SELECT * FROM (
      SELECT *, bitAnd(held, bitNot(groupBitOr(held) OVER (${later}))) AS latest FROM (
        WITH toUInt32(${ofSignal("slot")} + version - ${ofSignal("first")}) AS slot,
          bitShiftLeft(toUInt64(1), bitAnd(slot, 63)) AS bit
        SELECT bitXor(reinterpretAsUInt64(session), bitShiftRight(slot, 6)) AS id, rev,
          any(bitShiftRight(slot, 6)) AS word, any(endedMs) AS activeMs, arraySum(byStatus) AS held,
          groupBitOrResample(0, ${VerdictStatus.options.length + 1}, 1)(bit, toUInt8(status)) AS byStatus, ${columns}
        FROM verdicts
        WHERE signal IN {signals:Array(String)} AND version BETWEEN ${ofSignal("first")} AND ${ofSignal("last")}
          AND ${writtenFor(window)}
        GROUP BY id, rev))
    WHERE ${isWithin("activeMs", window)})`;
  return { writes, params: { signals: [...signals.keys()] } };
}

/** As the `status` column numbers them, after 0 for withdrawn. */
const CODES: Record<VerdictStatus, number> = {
  out_of_scope: 1,
  not_sampled: 2,
  pending: 3,
  error: 4,
  no_match: 5,
  match: 6,
};

/** A write's latest verdicts that have one of the statuses. */
export function maskOf(...statuses: VerdictStatus[]): string {
  return `bitAnd(latest, ${statuses.map((status) => `byStatus[${CODES[status] + 1}]`).join(" + ")})`;
}

/** Turns a row with a `word` and a `mask` into one row for each detector in the mask. */
export const EACH_SLOT = "word * 64 + arrayJoin(bitPositionsToArray(mask))";
