/**
 * The whole decision, as a pure function of the buckets. The worker, `backtest` and the benchmark all call `replay`.
 *
 * First each user's matches are capped (`users.ts`). Then each bucket goes to:
 *
 * 1. the learner, which knows the rate to expect at this hour (`seasons.ts`) of this mix of traffic (`mix.ts`);
 * 2. the alarm on all traffic, a CUSUM against that rate (`alarm.ts`);
 * 3. the same kind of alarm on each cohort, and on each new release, prompt version and model (`slices.ts`).
 *
 * Each midnight the baseline is fitted again, and the last weeks are checked for a creep (`creep.ts`). A watch that
 * fires gives an episode, and episodes that overlap are one incident (`incidents.ts`).
 */
import { z } from "zod";
import { DAY_MS, floorTo, HOUR_MS } from "../../schemas/time.js";
import { Alarm, type Episode, newAlarm, watch } from "./alarm.js";
import { targetTest, testOfRate } from "./baseline.js";
import { BUCKET_MS, type Hour, hourlyCounts, type RateBucket, rateOf } from "./counts.js";
import { Creep, newCreep, watchCreep } from "./creep.js";
import type { Test } from "./cusum.js";
import { isFarAbove } from "./incidents.js";
import {
  type Hours,
  isFitDue,
  Learner,
  type Lesson,
  learn,
  leaveOut,
  newLearner,
  refit,
  usualRate,
} from "./learner.js";
import { clockOf } from "./local-time.js";
import { newSliceWatches, SliceWatches, watchSlices } from "./slices.js";
import type { Tuning } from "./tuning.js";
import { withUsersCapped } from "./users.js";

/** All that the buckets before `atMs` have left behind, apart from the history that the next fit reads. */
export const Monitor = z.object({
  atMs: z.number(),
  usual: Learner,
  /** A second baseline from the time of a fix, since a return to the old rate is no rise over the first. */
  sinceFix: Learner.nullable(),
  alarm: Alarm,
  slices: SliceWatches,
  creep: Creep,
});
export type Monitor = z.infer<typeof Monitor>;

export function newMonitor(start: { atMs: number; baselineFromMs?: number; fixMs?: number | null }): Monitor {
  const { atMs, baselineFromMs = 0, fixMs = null } = start;
  const sinceFix = fixMs === null ? null : newLearner(Math.max(fixMs, baselineFromMs));
  const watches = { alarm: newAlarm(), slices: newSliceWatches(), creep: newCreep() };
  return { atMs, usual: newLearner(baselineFromMs), sinceFix, ...watches };
}

export const alarmsOf = ({ alarm, slices }: Monitor): Alarm[] => [
  alarm,
  ...Object.values(slices.alarms).map((entry) => entry.alarm),
];

export function isFiring(monitor: Monitor): boolean {
  return monitor.creep.episode !== null || alarmsOf(monitor).some((alarm) => alarm.latch.firedMs !== null);
}

export interface Replay {
  /** In order of time, and reaching back over the history that a fit reads. */
  buckets: RateBucket[];
  tuning: Tuning;
  /** The end of the last closed bucket. */
  throughMs: number;
  /** A rate to stay below since a fix, which then takes the place of the baseline and of every other watch. */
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
  /** Those that ended in this replay, then those that are still firing. */
  episodes: Episode[];
  /** The rate that was expected in each hour with traffic. */
  expected: { atMs: number; rate: number }[];
  /** The buckets as they were counted, with each user's matches capped. */
  counted: RateBucket[];
}

/** Gives the creep that this ended, if it ended one. */
function refitIfDue(monitor: Monitor, hours: Hours, { tuning, target }: Replay): Episode | null {
  const { atMs, usual, sinceFix, slices, creep } = monitor;
  if (sinceFix && isFitDue(sinceFix, atMs)) refit(sinceFix, hours(), atMs, tuning);
  if (!isFitDue(usual, atMs)) return null;
  // A target keeps the dispersion from before its fix, or the fix itself would count as noise.
  if (usual.baseline && target && atMs > target.sinceMs) return null;
  if (usual.baseline && Object.values(slices.alarms).some(({ alarm }) => alarm.episode)) return null;
  const ordinary = refit(usual, hours(), atMs, tuning);
  if (target || atMs % DAY_MS) return null;
  const ended = watchCreep(creep, { hours: ordinary, fromMs: usual.fromMs, atMs }, tuning);
  if (creep.episode?.openedMs === atMs && monitor.alarm.latch.firedMs === null) monitor.alarm.runs = [];
  return ended;
}

/** Lets the learners see the bucket, and gives the tests that the alarm on all traffic puts it to. */
function testsAt({ usual, sinceFix, creep }: Monitor, lesson: Lesson, { tuning, target }: Replay): Test[] {
  const test = learn(usual, lesson);
  if (target) return [targetTest(target.rate, usual.baseline, tuning)];
  if (creep.episode && usual.baseline) {
    // People know of the creep, so only a rise beyond it is news.
    const crept = test.usual * Math.max(1, creep.reachedRate / usual.baseline.mean);
    return [testOfRate(usual.baseline, Math.min(1, crept), tuning)];
  }
  return sinceFix ? [test, learn(sinceFix, lesson)] : [test];
}

function watchAllTraffic({ alarm, creep }: Monitor, { bucket, tuning }: Lesson, tests: Test[]): Episode | null {
  const { startMs, liveEvaluated: evaluated, liveMatched: matched } = bucket;
  const ended = watch(alarm, { startMs, evaluated, matched }, tests, tuning);
  const [opened, { suspected }] = [alarm.episode, creep];
  // A creep can outrun the baseline before it is large enough to fire by itself. It is still a creep.
  if (suspected && opened?.openedMs === startMs + BUCKET_MS && opened.cause === "rise") {
    creep.suspected = null;
    if (isFarAbove(opened, rateOf(suspected), tuning)) return ended;
    creep.episode = { ...suspected, openedMs: opened.openedMs };
    creep.reachedRate = rateOf(opened);
    Object.assign(alarm, newAlarm(), { trafficMs: alarm.trafficMs });
  }
  return ended;
}

function watchParts({ usual, slices }: Monitor, { bucket, localMs, tuning }: Lesson): Episode[] {
  const { startMs, cells = [] } = bucket;
  // What ran when a person accepted the baseline is no longer new.
  if (startMs < usual.fromMs) return [];
  const ended = watchSlices(slices, {
    startMs,
    cells,
    usual: usualRate(usual, localMs),
    baseline: usual.baseline,
    tuning,
  });
  for (const episode of ended) {
    const rise = { fromMs: episode.risingSinceMs, toMs: startMs + BUCKET_MS, rate: rateOf(episode) };
    leaveOut(usual, { ...rise, slice: episode.slice?.id ?? null });
  }
  return ended;
}

function keepWhatWasNotified(monitor: Monitor, { firedMs, clearedMs }: Replay): void {
  if (monitor.atMs === clearedMs) {
    monitor.alarm = newAlarm();
    monitor.creep.episode = null;
    // The evidence of a slice that was not firing has been told to nobody, and stands.
    for (const entry of Object.values(monitor.slices.alarms))
      if (entry.alarm.episode) entry.alarm = newAlarm(entry.slice);
  }
  if (monitor.atMs !== firedMs) return;
  const { alarm } = monitor;
  if (alarm.latch.firedMs !== null || !isFiring(monitor))
    alarm.latch = { firedMs: alarm.latch.firedMs ?? firedMs, heldMs: null };
}

/** Carries a copy of `from` through every bucket up to `throughMs`. */
export function replay(from: Monitor, options: Replay): Replayed {
  const { tuning, throughMs, target } = options;
  const monitor = structuredClone(from);
  const counted = withUsersCapped(options.buckets);
  const result: Replayed = { monitor, episodes: [], expected: [], counted };
  const clock = clockOf(tuning.timeZone);
  let hourly: Hour[] | undefined;
  const hours = (): Hour[] => (hourly ??= hourlyCounts(counted, tuning.timeZone));
  const hasParts = !target && counted.some((bucket) => bucket.cells);
  const note = (episode: Episode | null): unknown => episode && result.episodes.push(episode);
  let next = counted.findIndex((bucket) => bucket.startMs >= monitor.atMs);
  let expectedUntilMs = 0;
  while (monitor.atMs < throughMs) {
    const startMs = monitor.atMs;
    const bucket = (counted[next]?.startMs === startMs && counted[next++]) || emptyBucket(startMs);
    const lesson = { bucket, localMs: clock(startMs), hours, tuning };
    note(refitIfDue(monitor, hours, options));
    const tests = testsAt(monitor, lesson, options);
    note(watchAllTraffic(monitor, lesson, tests));
    if (hasParts) watchParts(monitor, lesson).forEach(note);
    if (bucket.evaluated && tests[0] && startMs >= expectedUntilMs && monitor.usual.baseline) {
      expectedUntilMs = floorTo(startMs, HOUR_MS) + HOUR_MS;
      const rate = target ? target.rate : usualRate(monitor.usual, lesson.localMs);
      result.expected.push({ atMs: expectedUntilMs - HOUR_MS, rate: Math.min(1, rate) });
    }
    monitor.atMs += BUCKET_MS;
    keepWhatWasNotified(monitor, options);
  }
  for (const { episode } of [...alarmsOf(monitor), monitor.creep]) note(episode);
  return result;
}

function emptyBucket(startMs: number): RateBucket {
  return { startMs, evaluated: 0, matched: 0, liveEvaluated: 0, liveMatched: 0 };
}
