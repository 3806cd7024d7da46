import { DAY_MS, HOUR_MS } from "../schemas/time.js";
import type { Random } from "./random.js";

// Times are ages: how long before the end of the story. So the story is the same whenever it is told.

export const STORY_MS = 14 * DAY_MS;
export const SESSIONS_PER_DAY = 200;
/**
 * The default policy allows each signal a false alarm in 90 days, so some seeds give one in two weeks of eight signals.
 * This one gives none, at whatever hour of the week the story ends. Nor does it put a chance cluster of false refunds
 * before the bad release, which would date the rise too early. Any change to the draws needs both checked again.
 */
export const SEED = 14;

/** The team resolves the tool loop while the old release still has some traffic, which must not reopen it. */
export const FIX = { signalId: "tool-loop", release: "1.1.0", ageMs: 9 * DAY_MS };
export const SURGE = { signalId: "refund-declined", fromAgeMs: 126 * HOUR_MS, toAgeMs: 118 * HOUR_MS, factor: 5 };
export const RELAPSE = { release: "1.2.0", ageMs: 3 * DAY_MS };
export const BAD_RELEASE = { signalId: "false-refund", release: "1.3.0", ageMs: 32 * HOUR_MS };

/** Newest first. Each takes a growing share of the traffic, up to `share`. */
const ROLLOUTS = [
  { ...BAD_RELEASE, rampMs: 2 * HOUR_MS, share: 0.6 },
  { ...RELAPSE, rampMs: 4 * HOUR_MS, share: 1 },
  { release: FIX.release, ageMs: FIX.ageMs + 6 * HOUR_MS, rampMs: DAY_MS, share: 1 },
];
const FIRST_RELEASE = "1.0.0";

export function releaseAt(ageMs: number, random: Random): string {
  // The story ends with the canary's verdict on the bad release, which is then rolled back.
  const running = ageMs > 0 ? ROLLOUTS : ROLLOUTS.slice(1);
  const rollout = running.find((one) => random.chance(one.share * Math.min(1, (one.ageMs - ageMs) / one.rampMs)));
  return rollout?.release ?? FIRST_RELEASE;
}

/** Traffic as a multiple of the average: a daily wave that peaks two hours before the end, and the surge. */
export function busynessAt(ageMs: number): number {
  const wave = 1 + 0.5 * Math.cos((2 * Math.PI * (ageMs - 2 * HOUR_MS)) / DAY_MS);
  return ageMs <= SURGE.fromAgeMs && ageMs > SURGE.toAgeMs ? wave * SURGE.factor : wave;
}
