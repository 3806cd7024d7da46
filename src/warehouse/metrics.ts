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

const FIGURES = `count() AS sessions, avg(value) AS mean, quantilesExactInclusive(0.5, 0.95)(value)[1] AS p50,
  quantilesExactInclusive(0.5, 0.95)(value)[2] AS p95`;

/** Exact. Quantiles do not add up, so they come from the facts, where the values have a narrow column to themselves. */
export function readMetric(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, by, stepMs }: { window: Selection; by?: string; stepMs?: number },
): Promise<MetricFigures[]> {
  const name = detectorLiteral(detector);
  return warehouse.select(
    `WITH metrics[${name}] AS value
     SELECT toString(label) AS key, ${stepMs ? `endedMs - endedMs % ${stepMs}` : "toInt64(0)"} AS startMs, ${FIGURES}
     FROM ${factsIn(window)} ARRAY JOIN ${by ? sliceKeysOf(by) : "['']"} AS label WHERE mapContains(metrics, ${name})
     GROUP BY key, startMs ORDER BY startMs, sessions DESC, key`,
  );
}

export interface MetricOverTime {
  whole: MetricFigures;
  steps: MetricFigures[];
}

/** The window and each of its steps, from one pass over the facts. Null if there are no sessions. */
export async function readMetricOverTime(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, stepMs }: { window: Selection; stepMs: number },
): Promise<MetricOverTime | null> {
  const name = detectorLiteral(detector);
  const [whole, ...steps] = await warehouse.select<MetricFigures>(
    `WITH metrics[${name}] AS value SELECT '' AS key, startMs, ${FIGURES}
     FROM ${factsIn(window)} ARRAY JOIN [-1, endedMs - endedMs % ${stepMs}] AS startMs WHERE mapContains(metrics, ${name})
     GROUP BY startMs ORDER BY startMs`,
  );
  return whole ? { whole, steps } : null;
}

/** The values below which the given shares of the sessions lie. Empty if there are no sessions. */
export async function readQuantiles(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, shares }: { window: Selection; shares: number[] },
): Promise<number[]> {
  const name = detectorLiteral(detector);
  const [row] = await warehouse.select<{ values: number[] }>(
    `SELECT quantilesExact(${shares})(metrics[${name}]) AS values FROM ${factsIn(window)}
     WHERE mapContains(metrics, ${name}) HAVING count() > 0`,
  );
  return row?.values ?? [];
}
