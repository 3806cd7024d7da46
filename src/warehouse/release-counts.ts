import type { Selection } from "../schemas/selection.js";
import { cellsOf } from "./rollups/rollup.js";
import { BUCKETS } from "./rollups/shapes.js";
import type { TrafficStep } from "./traffic.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

/** `sessions` are those that were evaluated. */
export interface ReleaseCounts extends TrafficStep {
  matched: number;
}

/** One detector's counts for each release and five minutes, in order of time. */
export function readReleaseCounts(
  warehouse: Warehouse,
  detector: DetectorVersion,
  window: Selection,
): Promise<ReleaseCounts[]> {
  return warehouse.select(
    `SELECT environment, service, release, startMs, sum(evaluated) AS sessions, sum(matches) AS matched
     FROM ${cellsOf(BUCKETS, { window, detectors: [detector] })}
     GROUP BY environment, service, release, startMs HAVING sessions > 0 ORDER BY startMs, environment, service, release`,
  );
}
