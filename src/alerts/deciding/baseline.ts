/** What is normal for a signal, and the test that each bucket is put to. */
import { z } from "zod";
import { DAY_MS } from "../../schemas/time.js";
import { BUCKETS_PER_DAY, divergence, thresholdFor } from "./budget.js";
import { CohortBaseline, fitCohorts, typicalBucketOf } from "./cohorts.js";
import { type Count, type Hour, type Share, totalOf } from "./counts.js";
import { type Test, upward } from "./cusum.js";
import { fitMix, Mix, weighed } from "./mix.js";
import { fitSeason } from "./seasons.js";
import type { Tuning } from "./tuning.js";

export const Baseline = z.object({
  pattern: z.enum(["flat", "daily", "weekly"]),
  rates: z.array(z.number()),
  mean: z.number(),
  /** The factor on each rate that allows for the error of its estimate. */
  margin: z.number(),
  dispersion: z.number(),
  threshold: z.number(),
  /** The size of the bucket that a session typically finds itself in. */
  typicalBucket: z.number(),
  sessionsPerDay: z.number(),
  days: z.number(),
  mix: Mix,
  /** By the id of the slice. */
  cohorts: z.record(z.string(), CohortBaseline),
  cohortCount: z.number(),
});
export type Baseline = z.infer<typeof Baseline>;

export const HISTORY_DAYS = 28;
export const MIN_DAYS = 2;
export const MIN_SESSIONS = 100;
export const MAX_RATE = 0.99;
/** What 100 matches a day give, for a doubling. */
const PLENTY_OF_TRIES = 30;

function daysWithTraffic(hours: Count[], endMs: number): number {
  let [days, last] = [0, Number.NaN];
  for (const { startMs } of hours) {
    const age = Math.floor((endMs - 1 - startMs) / DAY_MS);
    if (age !== last) days++;
    last = age;
  }
  return days;
}

/** Fits the ordinary hours before `atMs`. Null while there is too little to go on. */
export function fitBaseline(ordinary: Hour[], atMs: number, tuning: Tuning): Baseline | null {
  const before = (endMs: number): Hour[] =>
    ordinary.filter(({ startMs }) => startMs < endMs && startMs >= endMs - HISTORY_DAYS * DAY_MS);
  // A rise that has not fired yet must not become the baseline, so the latest day waits once it can be spared.
  const endMs = daysWithTraffic(before(atMs), atMs) >= 8 ? atMs - DAY_MS : atMs;
  const hours = before(endMs);
  const { evaluated, matched } = totalOf(hours);
  const wholeDays = Math.floor((endMs - (hours[0]?.startMs ?? endMs)) / DAY_MS);
  const days = Math.min(wholeDays, daysWithTraffic(hours, endMs));
  if (days < MIN_DAYS || evaluated < MIN_SESSIONS) return null;
  const mean = (matched + 0.5) / (evaluated + 1);
  const { mix, settled } = fitMix(hours);
  const season = fitSeason(weighed(hours, mix), { mean, days });
  // A few days understate how much the rate wanders.
  const dispersion = 1 + (season.dispersion - 1) * (1 + 6 / days);
  const sessionsPerDay = evaluated / days;
  const watched = Math.max(tuning.floor, mean);
  const tries = (sessionsPerDay * divergence(watched, upward(watched, tuning.shift))) / dispersion;
  // On a steady rate with plenty of matches, evidence moves in small steps, and half of the crossings do not last.
  const lasting = 1 / (1 + Math.min(1, tries / PLENTY_OF_TRIES) / dispersion ** 2);
  const typicalBucket = typicalBucketOf(hours);
  const cohorts = fitCohorts(settled, hours, { rates: season.rates, dispersion, mix, days, typicalBucket });
  return {
    ...season,
    mean,
    dispersion,
    days,
    sessionsPerDay,
    margin: 1 + Math.sqrt(dispersion / (matched + 1)),
    threshold: thresholdFor(tries * lasting, tuning.budgetDays),
    typicalBucket,
    mix,
    cohorts,
    cohortCount: Object.keys(cohorts).length,
  };
}

export function testOfRate(baseline: Baseline, usual: number, { shift, floor }: Tuning): Test {
  const low = Math.min(MAX_RATE, Math.max(floor, usual * baseline.margin));
  const { threshold, dispersion, typicalBucket } = baseline;
  // Equal rates give no evidence. A signal that matches nearly everything has nowhere to rise to.
  const high = low < MAX_RATE ? upward(low, shift) : low;
  return { usual, low, high, threshold, dispersion, typicalBucket };
}

/** Before a baseline, nothing tells a daily swing or a nightly job from a rise. They stay within this factor. */
const UNKNOWN_SWING = 4;
/** The least rate that counts as a jump, however clean the first hours were. */
const JUMP_RATE = 0.25;
/** A jump needs something to be a jump from, and room above it. */
const MIN_SEEN = 20;
const MAX_JUMP_FROM = 0.9;

const timesOdds = (rate: number, factor: number): number => (rate * factor) / (1 - rate + rate * factor);

/** For the first days: only a jump far beyond all that has been seen so far is evidence. */
export function jumpTest(seen: Share, tuning: Tuning): Test {
  const atMost = (seen.matched + 2) / (seen.evaluated + 4);
  const low = timesOdds(Math.max(tuning.floor, atMost), UNKNOWN_SWING);
  const canJump = seen.evaluated >= MIN_SEEN && low <= MAX_JUMP_FROM;
  return {
    usual: seen.matched / Math.max(1, seen.evaluated),
    low,
    high: canJump ? Math.max(JUMP_RATE, timesOdds(low, Math.max(UNKNOWN_SWING, tuning.shift))) : low,
    threshold: thresholdFor(BUCKETS_PER_DAY, tuning.budgetDays),
    dispersion: 1,
    typicalBucket: 1,
  };
}

/** Evidence grows from about halfway to the shifted rate, so a target takes a smaller shift than a baseline does. */
const TARGET_SHIFT = 1.5;

/** For a signal that was resolved with a rate to stay below. */
export function targetTest(target: number, baseline: Baseline | null, tuning: Tuning): Test {
  const high = upward(target, Math.min(TARGET_SHIFT, tuning.shift));
  const { dispersion = 1, typicalBucket = 1, sessionsPerDay = Infinity } = baseline ?? {};
  const threshold = thresholdFor((sessionsPerDay * divergence(target, high)) / dispersion, tuning.budgetDays);
  return { usual: target, low: target, high, threshold, dispersion, typicalBucket };
}
