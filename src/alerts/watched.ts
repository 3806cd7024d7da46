/** Gathers all that the alerts of some signals decide on. */
import type { Pipeline } from "../ingest/pipeline.js";
import type { Level } from "../measures/metric-levels.js";
import type { Bucket } from "../schemas/verdict.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import type { RateBucket } from "./deciding/counts.js";
import { currentLevels, type Levels } from "./levels.js";
import type { Memory } from "./memory.js";
import { readTraffic, type Scope, scopeOf } from "./scope.js";
import { createLineCache, type Horizon } from "./series.js";

export interface Subject {
  signal: StoredSignal;
  memory: Memory;
}

/** A rate to watch. A signal has one, except that a metric has one for each of its levels. */
export interface Line {
  level: Level | null;
  buckets: RateBucket[];
}

export interface Watched extends Subject {
  scope: Scope;
  /** The verdicts as they are stored. */
  buckets: Bucket[];
  levels: Levels | null;
  lines: Line[];
}

/** It keeps what it has read, so a later call is quick. Calls must not overlap. */
export function createWatchedReader(pipeline: Pipeline): (subjects: Subject[], horizon: Horizon) => Promise<Watched[]> {
  const { warehouse } = pipeline;
  const [readPlain, readLeveled] = [createLineCache(warehouse), createLineCache(warehouse)];

  function levelsOf({ signal, memory, scope, buckets }: Watched, throughMs: number): Promise<Levels> {
    const { baselineFromMs, levels } = memory.notified;
    // After a lasting drop, the baseline starts again, and so must the levels.
    const fromMs = Math.max(baselineFromMs, ...(memory.checkpoint?.monitors.map(({ usual }) => usual.fromMs) ?? []));
    return currentLevels(warehouse, levels, {
      detector: detectorOf(signal),
      environments: scope.environments,
      shift: signal.definition.alert.shift,
      buckets: buckets.filter(({ startMs }) => startMs >= fromMs),
      baselineFromMs,
      throughMs,
      isFiring: signal.incidentId !== null,
    });
  }

  return async (subjects, horizon) => {
    const traffic = await readTraffic(pipeline);
    const scoped = subjects.map((subject) => ({ ...subject, scope: scopeOf(subject.signal, traffic) }));
    const plain = await readPlain(
      scoped.map(({ signal, scope }) => ({ matcher: detectorOf(signal), scope })),
      horizon,
    );
    const all = scoped.map((subject, index): Watched => {
      const buckets = plain[index] ?? [];
      const lines = subject.signal.definition.detector?.metric ? [] : [{ level: null, buckets }];
      return { ...subject, buckets, levels: null, lines };
    });
    const metrics = all.filter(({ lines }) => !lines.length);
    for (const metric of metrics) metric.levels = await levelsOf(metric, horizon.throughMs);
    const wanted = metrics.flatMap((metric) => metric.levels?.levels.map((level) => ({ metric, level })) ?? []);
    const leveled = await readLeveled(
      wanted.map(({ metric: { signal, scope }, level: { above } }) => ({
        matcher: { ...detectorOf(signal), above },
        scope,
      })),
      horizon,
    );
    for (const [index, { metric, level }] of wanted.entries())
      metric.lines.push({ level, buckets: leveled[index] ?? [] });
    return all;
  };
}
