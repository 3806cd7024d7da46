/** Where a signal's alert stands now. The last days are replayed each time, so late verdicts need no special care. */
import { detectorKindOf } from "../schemas/signal.js";
import { DAY_MS, floorTo } from "../schemas/time.js";
import type { Bucket } from "../schemas/verdict.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { HISTORY_DAYS } from "./deciding/baseline.js";
import { totalOf } from "./deciding/counts.js";
import { type Monitor, newMonitor, replay } from "./deciding/monitor.js";
import { type Tuning, tuningOf } from "./deciding/tuning.js";
import type { Checkpoint, Memory, Told } from "./memory.js";
import { seriesStartMs } from "./series.js";

const REPLAYED_MS = 2 * DAY_MS;
/** Beyond this growth of its history, an import or a backfill has outdated a checkpoint. Stragglers have not. */
const OUTDATING_GROWTH = 1.01;

export interface Assessment {
  monitor: Monitor;
  tuning: Tuning;
  buckets: Bucket[];
  throughMs: number;
  /** Set when it has moved on. */
  checkpoint: Checkpoint | null;
}

/** A flush counts the open bucket too, so the last announcement can lie beyond the closed ones. */
export function reachedMs({ fired, cleared }: Told, throughMs: number): number {
  return Math.max(throughMs, fired?.bucketMs ?? 0, cleared?.bucketMs ?? 0);
}

function historySize(buckets: Bucket[], atMs: number): number {
  return totalOf(buckets.filter(({ startMs }) => startMs < atMs && startMs >= atMs - HISTORY_DAYS * DAY_MS)).evaluated;
}

export function assess(signal: StoredSignal, memory: Memory, buckets: Bucket[], throughMs: number): Assessment {
  const { told, checkpoint } = memory;
  const { baselineFromMs } = told;
  const tuning = tuningOf(signal.definition.alert);
  const { resolvedBelow, resolvedMs } = signal;
  const target = resolvedBelow === null ? null : { rate: resolvedBelow, sinceMs: resolvedMs ?? 0 };
  const fixMs = detectorKindOf(signal.definition) === "judge" && target === null ? resolvedMs : null;
  const settings = JSON.stringify([signal.detectorVersion, signal.alertFromMs, tuning, target, fixMs, baselineFromMs]);
  const firedMs = told.fired?.incidentId === signal.incidentId ? told.fired.bucketMs : null;
  const options = { buckets, tuning, target, firedMs, clearedMs: told.cleared?.bucketMs };
  const settledMs = floorTo(throughMs, DAY_MS) - REPLAYED_MS;
  const isUsable =
    checkpoint?.settings === settings &&
    checkpoint.monitor.atMs >= seriesStartMs(throughMs) &&
    checkpoint.monitor.atMs <= throughMs &&
    historySize(buckets, checkpoint.monitor.atMs) <= checkpoint.evaluated * OUTDATING_GROWTH;
  const start = isUsable
    ? checkpoint.monitor
    : newMonitor({ atMs: Math.min(settledMs, buckets[0]?.startMs ?? settledMs), baselineFromMs, fixMs });
  const settled = start.atMs < settledMs ? replay(start, { ...options, throughMs: settledMs }).monitor : start;
  const evaluated = historySize(buckets, settledMs);
  return {
    monitor: replay(settled, { ...options, throughMs }).monitor,
    tuning,
    buckets,
    throughMs,
    checkpoint: settled === start ? null : { format: 1, settings, evaluated, monitor: settled },
  };
}
