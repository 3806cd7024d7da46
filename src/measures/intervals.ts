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

/** What a sampled detector would have matched on all eligible sessions. Only the unevaluated ones are estimated. */
export function estimateMatched(
  counts: Pick<Tally, "matched" | "evaluated"> & { eligible: number },
  sampling: number,
): Rate | null {
  const rate = wilson(counts.matched, counts.evaluated);
  if (sampling === 1 || !rate) return null;
  const total = (share: number): number => Math.round(counts.matched + share * (counts.eligible - counts.evaluated));
  return { value: total(rate.value), low: total(rate.low), high: total(rate.high) };
}
