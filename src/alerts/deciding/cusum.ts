/** A binomial CUSUM: the evidence that a rate has risen, summed since it last stood at zero. */
import { z } from "zod";
import type { Count, Share } from "./counts.js";

export interface Test {
  /** The rate to report as the baseline. */
  usual: number;
  /** The two rates to tell apart. */
  low: number;
  high: number;
  threshold: number;
  dispersion: number;
  typicalBucket: number;
  /** Other sessions of the same bucket, and the matches that go with `low`. With them, only a rise over them counts. */
  rest?: { matched: number; expected: number } | undefined;
  /** The run's matches must be this many times those that are usual, however strong the evidence is. */
  leastRatio?: number;
}

export const Run = z.object({
  /** In thresholds: 1 is enough to fire. */
  evidence: z.number(),
  sinceMs: z.number(),
  evaluated: z.number(),
  matched: z.number(),
  /** The matches that the baseline would have given. */
  expected: z.number(),
  /** The log-likelihood ratio for the latest traffic being back at the baseline, rather than at this run's rate. */
  fading: z.number(),
});
export type Run = z.infer<typeof Run>;

export const newRun = (): Run => ({ evidence: 0, sinceMs: 0, evaluated: 0, matched: 0, expected: 0, fading: 0 });

/** One storm of retries cannot fire alone. */
const MAX_STEP = 0.5;
/** Without a limit, a long incident would take weeks to clear. */
const MAX_EVIDENCE = 1.5;
const CALM_EVIDENCE = 0.5;
const NOT_YET = 0.99;
export const MIN_MATCHES = 5;
/** A rise that goes on is taken for faded less than 1% of the time. */
const FADED = 5;

export const upward = (rate: number, shift: number): number => Math.min(shift * rate, (1 + rate) / 2);

export function logLikelihoodRatio({ evaluated, matched }: Share, low: number, high: number): number {
  return matched * Math.log(high / low) + (evaluated - matched) * Math.log((1 - high) / (1 - low));
}

/** The evidence in one bucket that its rate is `high`, and not the test's `low`. */
function evidenceFor(high: number, count: Count, { low, rest }: Test): number {
  if (!rest) return logLikelihoodRatio(count, low, high);
  // Given how many matches the bucket has in all, this asks only how many of them fell in the slice.
  const growth = (count.evaluated * high + rest.expected) / (count.evaluated * low + rest.expected);
  return count.matched * Math.log(high / low) - (count.matched + rest.matched) * Math.log(growth);
}

const clamp = (value: number, most: number): number => Math.max(0, Math.min(most, value));

/** Adds a bucket to the run. While `firing`, its totals are kept even when the evidence falls to zero. */
export function extendRun(run: Run, count: Count, test: Test, firing: boolean): void {
  // A burst moves all sessions of a bucket together, so a large bucket says less for each of them.
  const spread = 1 + (test.dispersion - 1) * Math.max(1, count.evaluated / test.typicalBucket);
  const step = evidenceFor(test.high, count, test) / spread / test.threshold;
  run.evidence = clamp(run.evidence + Math.min(MAX_STEP, step), MAX_EVIDENCE);
  if (run.evidence === 0 && !firing) {
    if (run.evaluated) Object.assign(run, newRun());
    return;
  }
  if (!run.evaluated) run.sinceMs = count.startMs;
  run.evaluated += count.evaluated;
  run.matched += count.matched;
  run.expected += count.evaluated * test.usual;
  if (!firing) {
    if (test.leastRatio && run.matched < test.leastRatio * run.expected) run.evidence = Math.min(run.evidence, NOT_YET);
    return;
  }
  const raised = Math.max(test.high, run.matched / (run.evaluated + 1));
  run.fading = clamp(run.fading - evidenceFor(raised, count, test) / spread, 2 * FADED);
}

export function isRaised(run: Run, minSessions: number): boolean {
  return run.evidence >= 1 && run.matched >= MIN_MATCHES && run.evaluated >= minSessions;
}

export const isCalm = (run: Run): boolean => run.evidence <= CALM_EVIDENCE;

/** Evidence takes hours to drain after a rise ends. This tells much sooner that it has. */
export const hasFaded = (run: Run): boolean => run.fading >= FADED;
