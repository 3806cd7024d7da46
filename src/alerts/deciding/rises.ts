/** Past rises stay out of the baseline. One that keeps coming back would then never be learnt, and page for ever. */
import { z } from "zod";
import { DAY_MS, HOUR_MS } from "../../schemas/time.js";
import { type Hour, rateOf } from "./counts.js";

export const Rise = z.object({
  fromMs: z.number(),
  toMs: z.number(),
  rate: z.number(),
  /** The id of the slice that rose, or null for all traffic. */
  slice: z.string().nullable(),
});
export type Rise = z.infer<typeof Rise>;

/** A rate to expect in one hour of each day, until the baseline has learnt it. */
export const Habit = z.object({ hourOfDay: z.number(), rate: z.number(), untilMs: z.number() });
export type Habit = z.infer<typeof Habit>;

const HABIT_MS = 21 * DAY_MS;
/** With the time that its evidence takes to drain. */
const LONGEST_DAILY_MS = 12 * HOUR_MS;
const MAX_PEAK_HOURS = 3;

const hourOfDay = (localMs: number): number => Math.floor((localMs % DAY_MS) / HOUR_MS);
const lengthOf = (rise: Rise): number => rise.toMs - rise.fromMs;
const areAlike = (a: number, b: number): boolean => Math.max(a / b, b / a) <= 1.5;

/** Whether `later` is `earlier` a week on. For a slice, which has no season of its own, any short return will do. */
export function isRepeat(earlier: Rise, later: Rise): boolean {
  if (earlier.slice !== later.slice || Math.max(lengthOf(earlier), lengthOf(later)) > 2 * DAY_MS) return false;
  const offMs = Math.abs(later.fromMs - earlier.fromMs - 7 * DAY_MS);
  if (later.slice === null) return offMs <= 6 * HOUR_MS && areAlike(earlier.rate, later.rate);
  return (
    later.fromMs - earlier.fromMs <= 8 * DAY_MS && Math.min(offMs % DAY_MS, DAY_MS - (offMs % DAY_MS)) <= 3 * HOUR_MS
  );
}

/** The hours that hold most of a short rise. */
function peakOf(rise: Rise, hours: Hour[], usual: number): Hour[] {
  if (rise.slice !== null || lengthOf(rise) > LONGEST_DAILY_MS) return [];
  const within = hours.filter(({ startMs }) => startMs + HOUR_MS > rise.fromMs && startMs < rise.toMs);
  const excess = (hour: Hour): number => hour.matched - hour.evaluated * usual;
  const most = Math.max(...within.map(excess));
  const peak = within.filter((hour) => excess(hour) >= most / 3);
  return peak.length <= MAX_PEAK_HOURS ? peak : [];
}

/** A short rise in the same hours as the day before, such as a nightly job after the clocks have changed. */
export function habitsIn(rises: Rise[], later: Rise, { hours, usual }: { hours: Hour[]; usual: number }): Habit[] {
  const peak = peakOf(later, hours, usual);
  const before = rises.flatMap((earlier) => peakOf(earlier, hours, usual));
  return peak.flatMap((hour) => {
    const same = before.find(({ localMs }) => localMs === hour.localMs - DAY_MS);
    if (!same) return [];
    const rate = rateOf({ evaluated: same.evaluated + hour.evaluated, matched: same.matched + hour.matched });
    return [{ hourOfDay: hourOfDay(hour.localMs), rate, untilMs: hour.startMs + HABIT_MS }];
  });
}

export function habitRate(habits: Habit[], localMs: number): number {
  return habits.reduce(
    (most, habit) => (habit.hourOfDay === hourOfDay(localMs) ? Math.max(most, habit.rate) : most),
    0,
  );
}
