import { FLOOR, type Level, metricShiftOf } from "../../measures/metric-levels.js";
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
  timeZone: string;
  /** A usual rate below this is taken to be this. */
  floor: number;
  /** For a level of a metric: the rise of the metric that `shift` stands for. */
  metricShift?: number;
}

export function tuningOf(policy: AlertPolicy, timeZone = "UTC"): Tuning {
  return {
    shift: policy.shift,
    budgetDays: durationMs(policy.falseAlarmEvery) / DAY_MS,
    above: policy.above ?? null,
    minSessions: policy.minSessions,
    forMs: durationMs(policy.for),
    keepFiringMs: durationMs(policy.keepFiringFor),
    timeZone,
    floor: 0,
  };
}

/** For one of a signal's lines. The levels of a metric share its budget. */
export function tuningAt(level: Level | null, lines: number, tuning: Tuning): Tuning {
  if (!level) return tuning;
  const metricShift = metricShiftOf(tuning.shift);
  return { ...tuning, shift: level.shift, metricShift, floor: FLOOR, budgetDays: tuning.budgetDays * lines };
}
