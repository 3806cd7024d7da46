import type { AlertPolicy } from "../../schemas/signal.js";
import { DAY_MS, durationMs } from "../../schemas/time.js";

/** A policy in numbers. */
export interface Tuning {
  shift: number;
  budgetDays: number;
  above: number | null;
  minSessions: number;
  forMs: number;
  keepFiringMs: number;
}

export function tuningOf(policy: AlertPolicy): Tuning {
  return {
    shift: policy.shift,
    budgetDays: durationMs(policy.falseAlarmEvery) / DAY_MS,
    above: policy.above ?? null,
    minSessions: policy.minSessions,
    forMs: durationMs(policy.for),
    keepFiringMs: durationMs(policy.keepFiringFor),
  };
}
