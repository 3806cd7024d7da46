import type { Pipeline } from "../ingest/pipeline.js";
import type { PoorScore } from "../schemas/config/discovery.js";
import type { Window } from "../schemas/time.js";
import { readScoreMaxima } from "../warehouse/suspects.js";

/** A score that goes higher is a count or a duration, not a grade. */
const SCALES = [1, 5, 10, 100];

/** Those of the settings, or else the lower half of each score's scale, as its highest value shows it. */
export async function readPoorScores(
  { config, warehouse }: Pipeline,
  window: Window,
): Promise<Record<string, PoorScore>> {
  if (config.discovery.scores) return config.discovery.scores;
  const entries = (await readScoreMaxima(warehouse, window)).flatMap(({ name, highest }) => {
    const scale = SCALES.find((top) => highest <= top);
    return scale ? [[name, { below: scale / 2 }] as const] : [];
  });
  return Object.fromEntries(entries);
}
