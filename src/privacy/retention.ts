import { setImmediate } from "node:timers/promises";
import type { Pipeline } from "../ingest/pipeline.js";
import { DAY_MS, durationMs, floorTo } from "../schemas/time.js";
import { expireLogs, expireTraces } from "../signal-store/erasure/expiry.js";
import { daysBefore, deleteVerdictsBefore, dropDays } from "../warehouse/erasure.js";

/** Drops each UTC day once all of it is past its retention. That needs no rewriting, and frees the space at once. */
export async function applyRetention({ config, store, warehouse, now }: Pipeline, stop?: AbortSignal): Promise<void> {
  const keptFromMs = (retention: string): number => Math.max(0, floorTo(now() - durationMs(retention), DAY_MS));
  const [contentMs, verdictsMs] = [keptFromMs(config.retention.content), keptFromMs(config.retention.verdicts)];

  // The store goes first, because a queued session whose records are gone would be retried for ever.
  const days = await daysBefore(warehouse, "records", contentMs);
  for (let cursor = days.length ? "" : undefined; cursor !== undefined; await setImmediate()) {
    if (stop?.aborted) return;
    const afterId: string = cursor;
    cursor = await store.transaction((tx) => expireTraces(tx, contentMs, afterId));
  }
  await dropDays(warehouse, "records", days);
  await dropDays(warehouse, "texts", await daysBefore(warehouse, "texts", contentMs));

  await deleteVerdictsBefore(warehouse, verdictsMs);
  await store.transaction((tx) => expireLogs(tx, { contentMs, verdictsMs }));
}
