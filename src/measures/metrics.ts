/** The figures of a metric signal. */
import type { Metric, MetricSeries } from "../schemas/api/measures.js";
import type { Selection } from "../schemas/selection.js";
import { iso } from "../schemas/time.js";
import { type MetricFigures, readMetric } from "../warehouse/metrics.js";
import type { DetectorVersion } from "../warehouse/verdicts.js";
import type { Warehouse } from "../warehouse/warehouse.js";

export const figuresOf = ({ mean, p50, p95 }: Metric): Metric => ({ mean, p50, p95 });

/** The same figures as the warehouse gives, for values that are at hand. Null if there are none. */
export function metricOf(values: number[]): Metric | null {
  if (!values.length) return null;
  const sorted = values.toSorted((a, b) => a - b);
  function quantile(share: number): number {
    const place = share * (sorted.length - 1);
    const [below = 0, above = below] = sorted.slice(Math.floor(place), Math.floor(place) + 2);
    return below + (above - below) * (place % 1);
  }
  return {
    mean: values.reduce((sum, value) => sum + value, 0) / values.length,
    p50: quantile(0.5),
    p95: quantile(0.95),
  };
}

/** More lines than this cannot be told apart in a plot. */
const MAX_RELEASES = 6;

/** The newest releases, each with its own points. */
export async function readMetricByRelease(
  warehouse: Warehouse,
  detector: DetectorVersion,
  query: { window: Selection; stepMs: number },
): Promise<MetricSeries[]> {
  const byRelease = new Map<string, MetricFigures[]>();
  for (const step of await readMetric(warehouse, detector, { ...query, by: "release" })) {
    if (!byRelease.get(step.key)?.push(step)) byRelease.set(step.key, [step]);
  }
  const lastMs = (steps: MetricFigures[]): number => steps.at(-1)?.startMs ?? 0;
  const newest = new Set([...byRelease.values()].sort((a, b) => lastMs(b) - lastMs(a)).slice(0, MAX_RELEASES));
  return [...byRelease]
    .filter(([, steps]) => newest.has(steps))
    .map(([release, steps]) => ({
      release: release || null,
      points: steps.map((step) => ({ at: iso(step.startMs), evaluated: step.sessions, ...figuresOf(step) })),
    }));
}
