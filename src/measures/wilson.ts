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
