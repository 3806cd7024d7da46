import type { Rate, Tally } from "../schemas/api/measures.js";
import { wilson } from "./wilson.js";

export { tally, wilson } from "./wilson.js";

/** After minus before, with Newcombe's interval, which combines the two Wilson intervals. */
export function difference(before: Rate, after: Rate): Rate {
  const value = after.value - before.value;
  return {
    value,
    low: value - Math.hypot(after.value - after.low, before.high - before.value),
    high: value + Math.hypot(after.high - after.value, before.value - before.low),
  };
}

/**
 * What a sampled detector would have matched on all eligible sessions. Only the unevaluated ones are estimated, unless
 * there is a corrected rate: then the verdicts themselves are in doubt, and it is applied to all.
 */
export function estimateMatched(
  counts: Pick<Tally, "matched" | "evaluated"> & { eligible: number },
  sampling: number,
  corrected: Rate | null = null,
): Rate | null {
  const rate = corrected ?? (sampling < 1 ? wilson(counts.matched, counts.evaluated) : null);
  if (!rate) return null;
  const total = (share: number): number =>
    Math.round(corrected ? share * counts.eligible : counts.matched + share * (counts.eligible - counts.evaluated));
  return { value: total(rate.value), low: total(rate.low), high: total(rate.high) };
}
