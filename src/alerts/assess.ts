/** Where a signal's alert stands now. The last days are replayed each time, so late verdicts need no special care. */
import type { Level } from "../measures/metric-levels.js";
import { isProduction } from "../runtime/environments.js";
import type { Config } from "../schemas/config/index.js";
import { detectorKindOf } from "../schemas/signal.js";
import { DAY_MS, floorTo } from "../schemas/time.js";
import { HISTORY_DAYS } from "./deciding/baseline.js";
import { type Count, type RateBucket, totalOf } from "./deciding/counts.js";
import { type Monitor, newMonitor, replay } from "./deciding/monitor.js";
import { type Tuning, tuningAt, tuningOf } from "./deciding/tuning.js";
import type { Checkpoint, Notified } from "./memory.js";
import { seriesStartMs } from "./series.js";
import type { Watched } from "./watched.js";

const REPLAYED_MS = 2 * DAY_MS;
/** Beyond this growth of its history, an import or a backfill has outdated a checkpoint. Stragglers have not. */
const OUTDATING_GROWTH = 1.01;

export interface AssessedLine {
  level: Level | null;
  monitor: Monitor;
  tuning: Tuning;
  /** With each user's matches capped. */
  counted: RateBucket[];
}

export interface Assessment extends Watched {
  lines: (Watched["lines"][number] & AssessedLine)[];
  throughMs: number;
  /** Set when it has moved on. */
  checkpoint: Checkpoint | null;
}

/** A flush counts the open bucket too, so the last announcement can lie beyond the closed ones. */
export function reachedMs({ fired, cleared }: Notified, throughMs: number): number {
  return Math.max(throughMs, fired?.bucketMs ?? 0, cleared?.bucketMs ?? 0);
}

function historySize(buckets: Count[], atMs: number): number {
  return totalOf(buckets.filter(({ startMs }) => startMs < atMs && startMs >= atMs - HISTORY_DAYS * DAY_MS)).evaluated;
}

export function assess(watched: Watched, { timeZone, production }: Config, throughMs: number): Assessment {
  const { signal, memory, scope, buckets } = watched;
  const { notified, checkpoint } = memory;
  const { baselineFromMs } = notified;
  const { resolvedBelow, resolvedMs, definition } = signal;
  const policy = tuningOf(definition.alert, timeZone);
  const target =
    resolvedBelow === null || definition.detector?.metric ? null : { rate: resolvedBelow, sinceMs: resolvedMs ?? 0 };
  const fixMs = ["judge", "metric"].includes(detectorKindOf(definition)) && target === null ? resolvedMs : null;
  const traffic = [
    production,
    definition.alert.environments,
    scope.environments.some((one) => !isProduction(one, production)),
  ];
  const terms = [signal.detectorVersion, signal.alertFromMs, policy, target, fixMs, baselineFromMs];
  const settings = JSON.stringify([...terms, traffic, watched.levels?.levels]);
  const firedMs = notified.fired?.incidentId === signal.incidentId ? notified.fired.bucketMs : null;
  const settledMs = floorTo(throughMs, DAY_MS) - REPLAYED_MS;
  const savedMs = checkpoint?.monitors[0]?.atMs ?? 0;
  const isUsable =
    checkpoint?.settings === settings &&
    savedMs >= seriesStartMs(throughMs) &&
    savedMs <= throughMs &&
    historySize(buckets, savedMs) <= checkpoint.evaluated * OUTDATING_GROWTH;
  const atMs = Math.min(settledMs, buckets[0]?.startMs ?? settledMs);
  const monitors: Monitor[] = [];
  const lines = watched.lines.map((line, index) => {
    const tuning = tuningAt(line.level, watched.lines.length, policy);
    const options = { buckets: line.buckets, tuning, target, firedMs, clearedMs: notified.cleared?.bucketMs };
    const start = (isUsable && checkpoint.monitors[index]) || newMonitor({ atMs, baselineFromMs, fixMs });
    const settled = start.atMs < settledMs ? replay(start, { ...options, throughMs: settledMs }).monitor : start;
    if (settled !== start) monitors.push(settled);
    const { monitor, counted } = replay(settled, { ...options, throughMs });
    return { ...line, monitor, tuning, counted };
  });
  const evaluated = historySize(buckets, settledMs);
  return {
    ...watched,
    lines,
    throughMs,
    checkpoint: monitors.length ? { format: 2, settings, evaluated, monitors } : null,
  };
}
