/**
 * Cuts the time in which two releases both ran into strata, and compares them only within one. If the canary's share of
 * the traffic grows during an outage, its total holds more of the outage than the other's does. Within a stratum the
 * share is steady, so whatever hits both releases hits them alike.
 */
import { floorTo, HOUR_MS, MINUTE_MS } from "../../schemas/time.js";

export const STEP_MS = 5 * MINUTE_MS;

/** They are fractions where sessions have weights. */
export interface Counts {
  evaluated: number;
  matched: number;
}

export interface Pair {
  canary: Counts;
  other: Counts;
}

/** The sessions that began in five minutes. */
export interface Step extends Pair {
  startMs: number;
}

export interface Stratum extends Step {
  endMs: number;
}

/** A stratum is halved while each half keeps this many sessions of each release, so that an outage spoils little. */
const ENOUGH_SESSIONS = 50;
/** The chi-square at which the canary's share counts as having changed. Chance gives it in about one hour of 100. */
const SHARE_CHANGE = 10;

export function total(pairs: readonly Pair[]): Pair {
  const sum = { canary: { evaluated: 0, matched: 0 }, other: { evaluated: 0, matched: 0 } };
  for (const { canary, other } of pairs) {
    sum.canary.evaluated += canary.evaluated;
    sum.canary.matched += canary.matched;
    sum.other.evaluated += other.evaluated;
    sum.other.matched += other.matched;
  }
  return sum;
}

const hasBoth = ({ canary, other }: Pair): boolean => canary.evaluated > 0 && other.evaluated > 0;

/** The index to cut the steps at, or 0. It reads no matches, so that a cut cannot favour a verdict. */
function cutOf(steps: Step[], whole: Pair): number {
  const [canary, other] = [whole.canary.evaluated, whole.other.evaluated];
  const all = canary + other;
  const middle = steps.length >> 1;
  let [canaryBefore, otherBefore, cut, strongest, canHalve] = [0, 0, 0, SHARE_CHANGE, false];
  for (const [index, step] of steps.entries()) {
    const before = canaryBefore + otherBefore;
    const change =
      (all * (canaryBefore * other - otherBefore * canary) ** 2) / (canary * other * before * (all - before));
    if (change > strongest) [cut, strongest] = [index, change];
    if (index === middle) {
      canHalve = Math.min(canaryBefore, otherBefore, canary - canaryBefore, other - otherBefore) >= ENOUGH_SESSIONS;
    }
    canaryBefore += step.canary.evaluated;
    otherBefore += step.other.evaluated;
  }
  return cut || (canHalve ? middle : 0);
}

function split(steps: Step[]): Stratum[] {
  const [first, last] = [steps[0], steps.at(-1)];
  const whole = total(steps);
  if (!first || !last || !hasBoth(whole)) return [];
  const cut = cutOf(steps, whole);
  if (cut) return [...split(steps.slice(0, cut)), ...split(steps.slice(cut))];
  return [{ startMs: first.startMs, endMs: last.startMs + STEP_MS, canary: whole.canary, other: whole.other }];
}

/** `steps` are in order of time. No stratum is longer than a clock hour, and each has sessions of both releases. */
export function strataOf(steps: readonly Step[]): Stratum[] {
  const hours = new Map<number, Step[]>();
  for (const step of steps) {
    if (!step.canary.evaluated && !step.other.evaluated) continue;
    const hourMs = floorTo(step.startMs, HOUR_MS);
    const hour = hours.get(hourMs);
    if (hour) hour.push(step);
    else hours.set(hourMs, [step]);
  }
  return [...hours.values()].flatMap(split);
}

/** The two rates with each stratum given the same weight in both, as Mantel and Haenszel do. */
export function ratesOf(strata: readonly Pair[]): { canary: number; other: number } {
  let [weights, canaryRate, otherRate] = [0, 0, 0];
  for (const { canary, other } of strata) {
    const all = canary.evaluated + other.evaluated;
    weights += (canary.evaluated * other.evaluated) / all;
    canaryRate += (canary.matched * other.evaluated) / all;
    otherRate += (other.matched * canary.evaluated) / all;
  }
  return weights ? { canary: canaryRate / weights, other: otherRate / weights } : { canary: 0, other: 0 };
}
