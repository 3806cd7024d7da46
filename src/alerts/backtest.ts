/** The live deciding code, run over stored verdicts as if each had been live. */
import type { Pipeline } from "../ingest/pipeline.js";
import type { Backtest } from "../schemas/api/alerts.js";
import { type AlertPolicy, samplingOf } from "../schemas/signal.js";
import { durationMs, floorTo, HOUR_MS, iso, isoOrNull, type Window } from "../schemas/time.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { type Episode, joinWithinCooldown } from "./deciding/alarm.js";
import { BUCKET_MS, totalOf } from "./deciding/counts.js";
import { newMonitor, type RateBucket, type Replayed, replay } from "./deciding/monitor.js";
import { withLikelyOnset } from "./deciding/onset.js";
import { sensitivityOf } from "./deciding/sensitivity.js";
import { type Tuning, tuningOf } from "./deciding/tuning.js";
import { readMemory } from "./memory.js";
import { readSeries, seriesStartMs } from "./series.js";

/** A person's acceptance of a new baseline ends what was firing, and starts afresh. */
function replayAll(buckets: RateBucket[], tuning: Tuning, acceptedMs: number, throughMs: number): Replayed {
  const atMs = buckets[0]?.startMs ?? throughMs;
  const breakMs = floorTo(acceptedMs, BUCKET_MS);
  if (breakMs <= atMs || breakMs >= throughMs) return replay(newMonitor({ atMs }), { buckets, tuning, throughMs });
  const before = replay(newMonitor({ atMs }), { buckets, tuning, throughMs: breakMs });
  const after = replay(newMonitor({ atMs: breakMs, baselineFromMs: acceptedMs }), { buckets, tuning, throughMs });
  const ended = before.episodes.map((episode) => ({ ...episode, closedMs: episode.closedMs ?? breakMs }));
  return { ...after, episodes: [...ended, ...after.episodes], expected: [...before.expected, ...after.expected] };
}

function incidentReply(
  episode: Episode,
  buckets: RateBucket[],
  tuning: Tuning,
  toMs: number,
): Backtest["incidents"][0] {
  const { openedMs, closedMs, cause, baselineRate } = episode;
  const before = buckets.filter(({ startMs }) => startMs < openedMs);
  const { risingSinceMs } = withLikelyOnset(episode, before, tuning.minSessions);
  return {
    risingSince: iso(risingSinceMs),
    openedAt: iso(Math.min(openedMs, toMs)),
    closedAt: isoOrNull(closedMs),
    cause,
    ...totalOf(buckets.filter(({ startMs }) => startMs >= risingSinceMs && startMs < (closedMs ?? toMs))),
    baselineRate,
  };
}

export async function backtest(
  pipeline: Pipeline,
  signal: StoredSignal,
  { window, policy }: { window: Window; policy: AlertPolicy },
): Promise<Backtest> {
  const toMs = Math.min(window.toMs, pipeline.now() + 1);
  const stored = await readSeries(pipeline, signal, { fromMs: seriesStartMs(window.fromMs), toMs });
  const buckets = stored.map((bucket) => ({ ...bucket, liveEvaluated: bucket.evaluated, liveMatched: bucket.matched }));
  const { baselineFromMs } = (await readMemory(pipeline.store.db, signal.id)).told;
  const tuning = tuningOf(policy);
  const throughMs = floorTo(toMs - 1, BUCKET_MS) + BUCKET_MS;
  const { monitor, episodes, expected } = replayAll(buckets, tuning, baselineFromMs, throughMs);
  const incidents = joinWithinCooldown(episodes, durationMs(policy.cooldown))
    .filter(({ closedMs }) => closedMs === null || closedMs > window.fromMs)
    .map((incident) => incidentReply(incident, buckets, tuning, toMs));
  return {
    id: signal.id,
    detectorVersion: signal.detectorVersion,
    sampling: samplingOf(signal.definition),
    policy,
    window: { from: iso(window.fromMs), to: iso(window.toMs) },
    ...totalOf(buckets.filter((bucket) => bucket.startMs + BUCKET_MS > window.fromMs)),
    incidents,
    sensitivity: sensitivityOf(monitor.usual, tuning),
    baseline: expected
      .filter((hour) => hour.atMs + HOUR_MS > window.fromMs)
      .map(({ atMs, rate }) => ({ at: iso(atMs), rate })),
  };
}
