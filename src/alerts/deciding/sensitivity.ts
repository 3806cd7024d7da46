import type { Sensitivity } from "../../schemas/api/alerts.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../schemas/time.js";
import { percent } from "../../text/figures.js";
import { type Baseline, MIN_DAYS, MIN_SESSIONS, testOfRate } from "./baseline.js";
import { BUCKET_MS, type Share } from "./counts.js";
import { logLikelihoodRatio, MIN_MATCHES, upward } from "./cusum.js";
import type { Learner } from "./learner.js";
import type { Tuning } from "./tuning.js";

/** Wald's approximation, at average traffic: the threshold over the evidence that each session adds. */
function expectedDelayMs(baseline: Baseline, tuning: Tuning): number | null {
  const { low, high, threshold, dispersion } = testOfRate(baseline, baseline.mean, tuning);
  const raised = upward(baseline.mean, tuning.shift);
  const perSession = logLikelihoodRatio({ evaluated: 1, matched: raised }, low, high) / dispersion;
  if (perSession <= 0) return null;
  const sessions = Math.max(threshold / perSession, MIN_MATCHES / raised, tuning.minSessions);
  return Math.round(Math.max(2 * BUCKET_MS, (sessions / baseline.sessionsPerDay) * DAY_MS) + tuning.forMs);
}

export function roughly(ms: number): string {
  if (ms < 2 * HOUR_MS) return `${Math.round(ms / MINUTE_MS)} minutes`;
  return ms < 2 * DAY_MS ? `${Math.round(ms / HOUR_MS)} hours` : `${Math.round(ms / DAY_MS)} days`;
}

function withoutBaseline(seen: Share, { metricShift }: Tuning): Sensitivity {
  const unknown = { dispersion: null, matchesPerDay: null, expectedDelayMs: null, tooLittleData: true };
  return {
    ...unknown,
    phase: seen.evaluated ? "warming up" : "no data",
    baselineRate: seen.evaluated ? seen.matched / seen.evaluated : null,
    baselineDays: 0,
    pattern: "flat",
    note:
      `Too little data for a baseline, which takes ${MIN_DAYS} days and ${MIN_SESSIONS} evaluated sessions. ` +
      `Until then only a large jump fires${metricShift ? "" : ", or a ceiling set with alert.above"}.`,
  };
}

export function sensitivityOf(learner: Learner | undefined, tuning: Tuning): Sensitivity {
  const baseline = learner?.baseline;
  if (!baseline) return withoutBaseline(learner?.seen ?? { evaluated: 0, matched: 0 }, tuning);
  const { mean, dispersion } = baseline;
  const delayMs = expectedDelayMs(baseline, tuning);
  const tooLittleData = delayMs === null || delayMs > DAY_MS;
  const rise = tuning.metricShift
    ? `a rise by ${percent(tuning.metricShift - 1)}`
    : `a rise from ${percent(mean)} to ${percent(upward(mean, tuning.shift))}`;
  const outlook = delayMs === null ? `${rise} would not fire` : `${rise} would fire in about ${roughly(delayMs)}`;
  const obstacle =
    dispersion > 3 ? `The rate varies ${Math.round(dispersion)} times more than chance` : "Too little data";
  return {
    phase: "ready",
    baselineRate: mean,
    baselineDays: baseline.days,
    pattern: baseline.pattern,
    dispersion,
    matchesPerDay: mean * baseline.sessionsPerDay,
    expectedDelayMs: delayMs,
    tooLittleData,
    note: tooLittleData ? `${obstacle}: ${outlook}. Larger rises fire sooner.` : `On this traffic, ${outlook}.`,
  };
}
