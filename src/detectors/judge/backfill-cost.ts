import type { Pipeline } from "../../ingest/pipeline.js";
import type { Backfill } from "../../schemas/api/changes.js";
import { samplingOf } from "../../schemas/signal.js";
import { loadSessions } from "../../sessions/stored-sessions.js";
import { detectorOf, type StoredSignal } from "../../signal-store/signals/signals.js";
import { readUnjudged } from "../../warehouse/sampled.js";
import { createStoredRunner } from "./stored-runner.js";

const SESSIONS_READ = 1000;
const SESSIONS_PER_STEP = 50;

/**
 * The most calls that the backfill can make. The newest sampled sessions are read, so a short backfill's figure is
 * exact. Each of the others counts as a call, though it may turn out to be outside the scope.
 */
export async function estimateBackfill(
  pipeline: Pipeline,
  signal: StoredSignal,
  fromMs: number,
): Promise<Backfill["judge"]> {
  if (!signal.definition.detector?.judge) return null;
  const runner = await createStoredRunner(pipeline, signal.definition, { version: signal.detectorVersion });
  const query = { fromMs, sample: samplingOf(signal.definition), limit: SESSIONS_READ };
  const { total, keys } = await readUnjudged(pipeline.warehouse, detectorOf(signal), query);
  let asked = 0;
  let costUsd: number | null = 0;
  for (let start = 0; start < keys.length; start += SESSIONS_PER_STEP) {
    for (const [key, session] of await loadSessions(pipeline, keys.slice(start, start + SESSIONS_PER_STEP))) {
      const estimate = await runner.estimate(key, session);
      asked += estimate.calls;
      costUsd = costUsd === null || estimate.costUsd === null ? null : costUsd + estimate.costUsd;
    }
  }
  const calls = asked + total - keys.length;
  if (calls === asked) return { calls, costUsd };
  return { calls, costUsd: costUsd === null || !asked ? null : (costUsd * calls) / asked };
}
