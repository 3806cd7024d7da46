import type { Pipeline } from "../../ingest/pipeline.js";
import type { Backfill } from "../../schemas/api/changes.js";
import { newestSessions } from "../../sessions/stored-sessions.js";
import type { StoredSignal } from "../../signal-store/signals/signals.js";
import { createStoredRunner } from "./stored-runner.js";

const SESSIONS_READ = 1000;

/** Exact calls for a short backfill. For a long one, what the newest sessions need, scaled up. */
export async function estimateBackfill(
  pipeline: Pipeline,
  signal: StoredSignal,
  { fromMs, sessions }: { fromMs: number; sessions: number },
): Promise<Backfill["judge"]> {
  if (!signal.definition.detector?.judge) return null;
  const runner = await createStoredRunner(pipeline, signal.definition, { version: signal.detectorVersion });
  let read = 0;
  let calls = 0;
  let costUsd: number | null = 0;
  for await (const { key, session } of newestSessions(pipeline, { fromMs, limit: SESSIONS_READ })) {
    const estimate = await runner.estimate(key, session);
    read++;
    calls += estimate.calls;
    costUsd = costUsd === null || estimate.costUsd === null ? null : costUsd + estimate.costUsd;
  }
  const scale = read && Math.max(1, sessions / read);
  return { calls: Math.round(calls * scale), costUsd: costUsd === null ? null : costUsd * scale };
}
