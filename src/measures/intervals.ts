import type { Rate, Tally } from "../schemas/api/measures.js";

/** The normal quantile of a two-sided 95% interval. */
const Z = 1.959964;

/** The share with its 95% Wilson interval, or null when there is nothing to divide by. */
export function wilson(matched: number, evaluated: number): Rate | null {
  if (evaluated <= 0) return null;
  const value = matched / evaluated;
  const weight = (Z * Z) / evaluated;
  const centre = (value + weight / 2) / (1 + weight);
  const half = (Z * Math.sqrt((value * (1 - value) + weight / 4) / evaluated)) / (1 + weight);
  return { value, low: matched === 0 ? 0 : centre - half, high: matched === evaluated ? 1 : centre + half };
}

export function tally({ matched, evaluated }: Pick<Tally, "matched" | "evaluated">): Tally {
  return { evaluated, matched, rate: wilson(matched, evaluated) };
}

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
