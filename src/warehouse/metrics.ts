import type { Selection } from "../schemas/selection.js";
import { detectorLiteral, factsIn } from "./selection.js";
import { sliceKeysOf } from "./slices.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

export interface MetricFigures {
  /** Empty without `by`, and for the sessions that lack the label. */
  key: string;
  /** 0 without `stepMs`. */
  startMs: number;
  sessions: number;
  mean: number;
  p50: number;
  p95: number;
}

/** Exact. Quantiles do not add up, so they come from the facts, where the values have a narrow column to themselves. */
export function readMetric(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, by, stepMs }: { window: Selection; by?: string; stepMs?: number },
): Promise<MetricFigures[]> {
  const name = detectorLiteral(detector);
  return warehouse.select(
    `WITH metrics[${name}] AS value
     SELECT toString(label) AS key, ${stepMs ? `endedMs - endedMs % ${stepMs}` : "toInt64(0)"} AS startMs, count() AS sessions,
       avg(value) AS mean, quantileExactInclusive(0.5)(value) AS p50, quantileExactInclusive(0.95)(value) AS p95
     FROM ${factsIn(window)} ARRAY JOIN ${by ? sliceKeysOf(by) : "['']"} AS label WHERE mapContains(metrics, ${name})
     GROUP BY key, startMs ORDER BY startMs, sessions DESC, key`,
  );
}
