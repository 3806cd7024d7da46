/** A backtest of a signal's stored verdicts. */
import type { Pipeline } from "../ingest/pipeline.js";
import type { Backtest } from "../schemas/api/alerts.js";
import { type AlertPolicy, samplingOf } from "../schemas/signal.js";
import { DAY_MS, floorTo, type Window } from "../schemas/time.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { backtest } from "./backtest.js";
import type { LiveShare, RateBucket } from "./deciding/counts.js";
import { chooseLevels } from "./levels.js";
import { readLines } from "./lines.js";
import { readMemory } from "./memory.js";
import { readTraffic, scopeOf } from "./scope.js";
import { seriesStartMs } from "./series.js";
import type { Line } from "./watched.js";

/** It bounds the memory of a long backtest. Before it, the watches on slices take a step each hour. */
const FINE_MS = 60 * DAY_MS;

const asLive = <Counts extends LiveShare>(counts: Counts): Counts => ({
  ...counts,
  liveEvaluated: counts.evaluated,
  liveMatched: counts.matched,
});

export async function backtestSignal(
  pipeline: Pipeline,
  signal: StoredSignal,
  { window, policy, fineMs = FINE_MS }: { window: Window; policy: AlertPolicy; fineMs?: number },
): Promise<Backtest> {
  const { warehouse, config } = pipeline;
  const detector = detectorOf(signal);
  const toMs = Math.min(window.toMs, pipeline.now() + 1);
  const { environments } = scopeOf(signal, await readTraffic(pipeline));
  const query = {
    window: { fromMs: seriesStartMs(window.fromMs), toMs, environments },
    fineFromMs: floorTo(Math.max(window.fromMs, toMs - fineMs), DAY_MS),
    afterMs: 0,
    kinds: new Map(),
  };
  async function read(above?: number): Promise<RateBucket[]> {
    const stored = (await readLines(warehouse, [{ ...detector, above }], query)).get(signal.key) ?? [];
    return stored.map((bucket) => ({ ...asLive(bucket), cells: bucket.cells?.map(asLive) }));
  }
  const buckets = await read();
  const lines: Line[] = [];
  if (signal.definition.detector?.metric) {
    const levels = await chooseLevels(warehouse, { detector, environments, shift: policy.shift, buckets });
    for (const level of levels) lines.push({ level, buckets: await read(level.above) });
  } else lines.push({ level: null, buckets });
  const acceptedMs = (await readMemory(pipeline.store.db, signal.id, pipeline.now())).notified.baselineFromMs;
  return {
    id: signal.id,
    detectorVersion: signal.detectorVersion,
    sampling: samplingOf(signal.definition),
    ...backtest(lines, { window, toMs, policy, timeZone: config.timeZone, acceptedMs }),
  };
}
