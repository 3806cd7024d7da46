/** Chooses the levels that a metric is watched at, and keeps them for as long as they fit its traffic. */
import { z } from "zod";
import { GRID, Level, levelsOf } from "../measures/metric-levels.js";
import { DAY_MS, floorTo } from "../schemas/time.js";
import { readQuantiles } from "../warehouse/metrics.js";
import type { DetectorVersion } from "../warehouse/verdicts.js";
import type { Warehouse } from "../warehouse/warehouse.js";
import { BUCKET_MS, type Count, totalOf } from "./deciding/counts.js";

export const Levels = z.object({
  /** What they were chosen for. */
  terms: z.string(),
  /** When they were last checked, and how many sessions there were then. */
  dayMs: z.number(),
  sessions: z.number(),
  levels: z.array(Level),
});
export type Levels = z.infer<typeof Levels>;

export interface LevelQuery {
  detector: DetectorVersion;
  environments: string[];
  shift: number;
  /** Only these may count as usual. */
  buckets: Count[];
}

const MIN_SESSIONS = 20;
/** The first days must not teach a level that the rise has set, nor thin history one that chance has. */
const GROWTH = 1.5;
/** A new level means a new replay of all history, so one this close to the old is not worth it. */
const CLOSE = 0.15;

/** From the older half of the sessions, which a recent rise has not touched. None while there are too few. */
export async function chooseLevels(warehouse: Warehouse, query: LevelQuery): Promise<Level[]> {
  const { detector, environments, shift, buckets } = query;
  let left = Math.max(MIN_SESSIONS, totalOf(buckets).evaluated / 2);
  const last = buckets.find(({ evaluated }) => {
    left -= evaluated;
    return left <= 0;
  });
  if (!last) return [];
  const window = { fromMs: buckets[0]?.startMs ?? 0, toMs: last.startMs + BUCKET_MS, environments };
  const quantiles = await readQuantiles(warehouse, detector, { window, shares: GRID });
  return quantiles.length ? levelsOf(quantiles, shift) : [];
}

const areClose = (a: Level[], b: Level[]): boolean =>
  a.length === b.length &&
  a.every(({ above }, index) => Math.abs(above - (b[index]?.above ?? 0)) <= CLOSE * Math.abs(above));

/** Gives `known` itself unless it is time to check it. Levels are frozen while the alert fires, as the baseline is. */
export async function currentLevels(
  warehouse: Warehouse,
  known: Levels | null,
  query: LevelQuery & { baselineFromMs: number; throughMs: number; isFiring: boolean },
): Promise<Levels> {
  const terms = JSON.stringify([query.detector.version, query.shift, query.baselineFromMs]);
  const [dayMs, sessions] = [floorTo(query.throughMs, DAY_MS), totalOf(query.buckets).evaluated];
  const kept = known?.terms === terms && known.levels.length ? known : null;
  const isFresh = kept?.dayMs === dayMs && sessions < GROWTH * kept.sessions && kept.sessions < GROWTH * sessions;
  if (kept && (query.isFiring || isFresh)) return kept;
  const levels = await chooseLevels(warehouse, query);
  return {
    terms,
    dayMs,
    sessions,
    levels: kept && (!levels.length || areClose(kept.levels, levels)) ? kept.levels : levels,
  };
}
