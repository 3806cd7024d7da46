/** The whole decision as a pure function of the buckets. The worker, `backtest` and the benchmark all call `replay`. */
import { z } from "zod";
import { floorTo, HOUR_MS } from "../../schemas/time.js";
import type { Bucket } from "../../schemas/verdict.js";
import { Alarm, type Episode, newAlarm, watch } from "./alarm.js";
import { targetTest } from "./baseline.js";
import { BUCKET_MS, type Count, hourlyCounts } from "./counts.js";
import type { Test } from "./cusum.js";
import { Learner, learn, newLearner, refit } from "./learner.js";
import type { Tuning } from "./tuning.js";

/** All that the buckets before `atMs` have left behind, apart from the history that the next fit reads. */
export const Monitor = z.object({
  atMs: z.number(),
  usual: Learner,
  /** A second baseline from the time of a fix, since a return to the old rate is no rise over the first. */
  sinceFix: Learner.nullable(),
  alarm: Alarm,
});
export type Monitor = z.infer<typeof Monitor>;

export type RateBucket = Pick<Bucket, "startMs" | "evaluated" | "matched" | "liveEvaluated" | "liveMatched">;

export function newMonitor(start: { atMs: number; baselineFromMs?: number; fixMs?: number | null }): Monitor {
  const { atMs, baselineFromMs = 0, fixMs = null } = start;
  const sinceFix = fixMs === null ? null : newLearner(Math.max(fixMs, baselineFromMs));
  return { atMs, usual: newLearner(baselineFromMs), sinceFix, alarm: newAlarm() };
}

export interface Replay {
  /** In order of time, and reaching back over the history that a fit reads. */
  buckets: RateBucket[];
  tuning: Tuning;
  /** The end of the last closed bucket. */
  throughMs: number;
  /** A rate to stay below since a fix, which then takes the baseline's place. */
  target?: { rate: number; sinceMs: number } | null;
  /**
   * When the open incident was announced, and when the last one was closed. Late verdicts change the past, and must
   * not take back what people have been told.
   */
  firedMs?: number | null;
  clearedMs?: number | null;
}

export interface Replayed {
  monitor: Monitor;
  /** Those that ended in this replay, then the one that is still firing. */
  episodes: Episode[];
  /** The rate that was expected in each hour with traffic. */
  expected: { atMs: number; rate: number }[];
}

/** Lets the learners see the bucket, and gives the tests that the alarm puts it to. */
function testsAt({ usual, sinceFix }: Monitor, count: Count, { tuning, target }: Replay): Test[] {
  const test = learn(usual, count, tuning);
  if (target) return [targetTest(target.rate, usual.baseline, tuning)];
  return sinceFix ? [test, learn(sinceFix, count, tuning)] : [test];
}

/** Carries a copy of `from` through every bucket up to `throughMs`. */
export function replay(from: Monitor, options: Replay): Replayed {
  const { buckets, tuning, throughMs, firedMs, clearedMs, target } = options;
  const monitor = structuredClone(from);
  const hours = hourlyCounts(buckets);
  const result: Replayed = { monitor, episodes: [], expected: [] };
  let next = buckets.findIndex((bucket) => bucket.startMs >= monitor.atMs);
  let expectedUntilMs = 0;
  while (monitor.atMs < throughMs) {
    const startMs = monitor.atMs;
    const bucket = buckets[next]?.startMs === startMs ? buckets[next++] : undefined;
    // A target keeps the dispersion from before its fix, or the fix itself would count as noise.
    if (!(target && startMs > target.sinceMs && monitor.usual.baseline)) refit(monitor.usual, hours, startMs, tuning);
    if (monitor.sinceFix) refit(monitor.sinceFix, hours, startMs, tuning);
    const tests = testsAt(monitor, bucket ?? { startMs, evaluated: 0, matched: 0 }, options);
    const live = { startMs, evaluated: bucket?.liveEvaluated ?? 0, matched: bucket?.liveMatched ?? 0 };
    const ended = watch(monitor.alarm, live, tests, tuning);
    if (ended) result.episodes.push(ended);
    if (bucket?.evaluated && tests[0] && startMs >= expectedUntilMs && monitor.usual.baseline) {
      expectedUntilMs = floorTo(startMs, HOUR_MS) + HOUR_MS;
      result.expected.push({ atMs: expectedUntilMs - HOUR_MS, rate: tests[0].usual });
    }
    monitor.atMs += BUCKET_MS;
    if (monitor.atMs === clearedMs) monitor.alarm = newAlarm();
    if (monitor.atMs === firedMs)
      monitor.alarm.latch = { firedMs: monitor.alarm.latch.firedMs ?? firedMs, heldMs: null };
  }
  if (monitor.alarm.episode) result.episodes.push(monitor.alarm.episode);
  return result;
}
