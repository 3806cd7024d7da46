/** Learns the baseline from every verdict, backfilled ones too, and keeps rises out of it. It pages nobody. */
import { z } from "zod";
import { DAY_MS, HOUR_MS } from "../../schemas/time.js";
import { Baseline, fitBaseline, HISTORY_DAYS, jumpTest, usualTest } from "./baseline.js";
import { BUCKET_MS, type Count } from "./counts.js";
import { extendRun, isCalm, isRaised, newRun, Run, type Test } from "./cusum.js";
import { findDrop } from "./drop.js";
import { Latch, newLatch, turnLatch } from "./latch.js";
import type { Tuning } from "./tuning.js";

const Rise = z.object({ fromMs: z.number(), toMs: z.number(), rate: z.number() });
type Rise = z.infer<typeof Rise>;

export const Learner = z.object({
  /** It ignores all traffic before this. */
  fromMs: z.number(),
  baseline: Baseline.nullable(),
  /** The traffic outside past rises, which stands in until there is a baseline. */
  seen: z.object({ evaluated: z.number(), matched: z.number() }),
  rises: z.array(Rise),
  run: Run,
  latch: Latch,
});
export type Learner = z.infer<typeof Learner>;

export function newLearner(fromMs: number): Learner {
  return { fromMs, baseline: null, seen: { evaluated: 0, matched: 0 }, rises: [], run: newRun(), latch: newLatch() };
}

/** Refits each midnight, and each hour until the first fit. A baseline is frozen while the rate is raised. */
export function refit(learner: Learner, hours: Count[], atMs: number, tuning: Tuning): void {
  if (!Number.isInteger(atMs / (learner.baseline ? DAY_MS : HOUR_MS)) || learner.latch.firedMs !== null) return;
  const fromMs = Math.max(learner.fromMs, atMs - (HISTORY_DAYS + 1) * DAY_MS);
  learner.rises = learner.rises.filter((rise) => rise.toMs > fromMs);
  const ordinary = hours.filter(
    ({ startMs }) =>
      startMs < atMs &&
      startMs >= fromMs &&
      !learner.rises.some((rise) => startMs + HOUR_MS > rise.fromMs && startMs < rise.toMs),
  );
  learner.fromMs = findDrop(ordinary, atMs) ?? learner.fromMs;
  const current = ordinary.filter(({ startMs }) => startMs >= learner.fromMs);
  learner.baseline = fitBaseline(current, atMs, tuning) ?? learner.baseline;
}

function testAt({ baseline, seen, run }: Learner, atMs: number, tuning: Tuning): Test {
  if (baseline) return usualTest(baseline, atMs, tuning);
  return jumpTest({ evaluated: seen.evaluated - run.evaluated, matched: seen.matched - run.matched }, tuning);
}

function isWeeklyRepeat(earlier: Rise, later: Rise): boolean {
  return (
    Math.abs(later.fromMs - earlier.fromMs - 7 * DAY_MS) <= 6 * HOUR_MS &&
    Math.max(earlier.toMs - earlier.fromMs, later.toMs - later.fromMs) <= 2 * DAY_MS &&
    Math.max(earlier.rate / later.rate, later.rate / earlier.rate) <= 1.5
  );
}

function endRise(learner: Learner, toMs: number): void {
  const { run, seen } = learner;
  const rise = { fromMs: run.sinceMs, toMs, rate: run.matched / run.evaluated };
  // Left out every time, a rise that comes each week would never be learnt, and would page each week for ever.
  const repeated = learner.rises.find((earlier) => isWeeklyRepeat(earlier, rise));
  learner.rises = repeated ? learner.rises.filter((earlier) => earlier !== repeated) : [...learner.rises, rise];
  learner.seen = { evaluated: seen.evaluated - run.evaluated, matched: seen.matched - run.matched };
  learner.run = newRun();
}

/** Gives the test that the bucket was put to. */
export function learn(learner: Learner, count: Count, tuning: Tuning): Test {
  const test = testAt(learner, count.startMs, tuning);
  if (count.startMs < learner.fromMs) return test;
  const { run, latch, seen } = learner;
  const hasTraffic = count.evaluated > 0;
  if (hasTraffic) extendRun(run, count, test, latch.firedMs !== null);
  seen.evaluated += count.evaluated;
  seen.matched += count.matched;
  const atMs = count.startMs + BUCKET_MS;
  const reading = { atMs, hasTraffic, raised: isRaised(run, tuning.minSessions), calm: isCalm(run) };
  if (turnLatch(latch, reading, tuning) && latch.firedMs === null) endRise(learner, atMs);
  return test;
}
