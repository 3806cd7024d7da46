/** How a metric's number reads. */
import type { MetricUnit } from "../schemas/api/measures.js";

/** A sum of costs or of times has their unit. Of a product, a ratio or a count, the unit cannot be told. */
export function unitOf(expression: string): MetricUnit {
  const [isCost, isTime] = [/\bcostUsd\b/.test(expression), /\bdurationMs\b/.test(expression)];
  if (isCost === isTime || /[*/?]|\bsize\(|Tokens\b/.test(expression)) return "";
  return isCost ? "usd" : "ms";
}

const digits = (value: number): string =>
  value.toLocaleString(
    "en-US",
    Math.abs(value) < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
  );

export function amount(value: number, unit: MetricUnit): string {
  if (unit === "usd") return `$${value >= 1 ? value.toFixed(2) : digits(value)}`;
  if (unit !== "ms") return digits(value);
  if (value < 1000) return `${digits(value)} ms`;
  return value < 120_000 ? `${digits(value / 1000)} s` : `${digits(value / 60_000)} min`;
}

/** Such as "median 1.2 s, 95th percentile 8.4 s". */
export const spread = ({ p50, p95 }: { p50: number; p95: number }, unit: MetricUnit): string =>
  `median ${amount(p50, unit)}, 95th percentile ${amount(p95, unit)}`;

/** Such as "$0.42, 12 times the median". */
export function againstMedian(value: number, median: number, unit: MetricUnit): string {
  const times = median > 0 && value > median ? `, ${Number((value / median).toPrecision(2))} times the median` : "";
  return amount(value, unit) + times;
}
