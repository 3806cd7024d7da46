/** Learns the baseline from every verdict, backfilled ones too, and keeps rises out of it. It pages nobody. */
import { z } from "zod";
import { DAY_MS, HOUR_MS } from "../../schemas/time.js";
import { Baseline, fitBaseline, HISTORY_DAYS, jumpTest, testOfRate } from "./baseline.js";
import { BUCKET_MS, type Hour, type RateBucket, rateOf } from "./counts.js";
import { extendRun, isCalm, isRaised, newRun, Run, type Test } from "./cusum.js";
import { findDrop } from "./drop.js";
import { Latch, newLatch, turnLatch } from "./latch.js";
import { meanWeight, weighed } from "./mix.js";
import { Habit, habitRate, habitsIn, isRepeat, Rise } from "./rises.js";
import { rateAt } from "./seasons.js";
import type { Tuning } from "./tuning.js";

export const Learner = z.object({
  /** It ignores all traffic before this. */
  fromMs: z.number(),
  baseline: Baseline.nullable(),
  /** The traffic outside past rises, which stands in until there is a baseline. */
  seen: z.object({ evaluated: z.number(), matched: z.number() }),
  rises: z.array(Rise),
  habits: z.array(Habit),
  run: Run,
  latch: Latch,
});
export type Learner = z.infer<typeof Learner>;

export function newLearner(fromMs: number): Learner {
  const seen = { evaluated: 0, matched: 0 };
  return { fromMs, baseline: null, seen, rises: [], habits: [], run: newRun(), latch: newLatch() };
}

/** The series by the hour, which is worked out only if it is needed. */
export type Hours = () => Hour[];

/** Each midnight, and each hour until the first fit. A baseline is frozen while the rate is raised. */
export function isFitDue({ baseline, latch }: Learner, atMs: number): boolean {
  return atMs % (baseline ? DAY_MS : HOUR_MS) === 0 && latch.firedMs === null;
}

/** Gives the ordinary hours that it learnt from, up to `atMs` and weighed for the mix of traffic. */
export function refit(learner: Learner, hours: Hour[], atMs: number, tuning: Tuning): Hour[] {
  const fromMs = Math.max(learner.fromMs, atMs - (HISTORY_DAYS + 1) * DAY_MS);
  learner.rises = learner.rises.filter((rise) => rise.toMs > fromMs);
  learner.habits = learner.habits.filter((habit) => habit.untilMs > atMs);
  const ordinary = hours.filter(
    ({ startMs }) =>
      startMs + HOUR_MS <= atMs &&
      startMs >= fromMs &&
      !learner.rises.some((rise) => startMs + HOUR_MS > rise.fromMs && startMs < rise.toMs),
  );
  const evened = (some: Hour[]): Hour[] => (learner.baseline ? weighed(some, learner.baseline.mix) : some);
  learner.fromMs = findDrop(evened(ordinary), atMs) ?? learner.fromMs;
  const current = ordinary.filter(({ startMs }) => startMs >= learner.fromMs);
  learner.baseline = fitBaseline(current, atMs, tuning) ?? learner.baseline;
  return evened(current);
}

/** The rate to expect of traffic of the usual mix. */
export function usualRate({ baseline, habits, seen, run }: Learner, localMs: number): number {
  if (baseline) return Math.max(rateAt(baseline.rates, localMs), habitRate(habits, localMs));
  return (seen.matched - run.matched + 0.5) / (seen.evaluated - run.evaluated + 1);
}

function testAt(learner: Learner, { hourCells, cells = hourCells }: RateBucket, localMs: number, tuning: Tuning): Test {
  const { baseline, seen, run } = learner;
  if (!baseline) {
    return jumpTest({ evaluated: seen.evaluated - run.evaluated, matched: seen.matched - run.matched }, tuning);
  }
  return testOfRate(baseline, Math.min(1, usualRate(learner, localMs) * meanWeight(cells, baseline.mix)), tuning);
}

/** A rise stays out of the baseline, unless it repeats an earlier one. Then both are part of the pattern. */
export function leaveOut(learner: Learner, rise: Rise): void {
  const repeated = learner.rises.find((earlier) => isRepeat(earlier, rise));
  learner.rises = repeated ? learner.rises.filter((earlier) => earlier !== repeated) : [...learner.rises, rise];
}

function endRise(learner: Learner, toMs: number, hours: Hours): void {
  const { run, seen } = learner;
  const rise = { fromMs: run.sinceMs, toMs, rate: rateOf(run), slice: null };
  learner.habits.push(...habitsIn(learner.rises, rise, { hours: hours(), usual: run.expected / run.evaluated }));
  leaveOut(learner, rise);
  learner.seen = { evaluated: seen.evaluated - run.evaluated, matched: seen.matched - run.matched };
  learner.run = newRun();
}

export interface Lesson {
  bucket: RateBucket;
  /** The bucket's start on the local clock. */
  localMs: number;
  hours: Hours;
  tuning: Tuning;
}

/** Gives the test that the bucket was put to. */
export function learn(learner: Learner, { bucket, localMs, hours, tuning }: Lesson): Test {
  const test = testAt(learner, bucket, localMs, tuning);
  if (bucket.startMs < learner.fromMs) return test;
  const { run, latch, seen } = learner;
  const hasTraffic = bucket.evaluated > 0;
  if (hasTraffic) extendRun(run, bucket, test, latch.firedMs !== null);
  seen.evaluated += bucket.evaluated;
  seen.matched += bucket.matched;
  const atMs = bucket.startMs + BUCKET_MS;
  const reading = { atMs, hasTraffic, raised: isRaised(run, tuning.minSessions), calm: isCalm(run) };
  if (turnLatch(latch, reading, tuning) && latch.firedMs === null) endRise(learner, atMs, hours);
  return test;
}
