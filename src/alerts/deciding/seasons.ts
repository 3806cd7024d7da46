/** The rate to expect in each hour of the week, and how far real hours stray from it. Hours are local. */
import { DAY_MS, HOUR_MS } from "../../schemas/time.js";
import type { Hour } from "./counts.js";

export type HourCount = Pick<Hour, "startMs" | "localMs" | "evaluated" | "matched">;

export const WEEK_HOURS = 168;
/** The epoch began on a Thursday. Hour 0 of the week is on Monday. */
const EPOCH_HOUR = 72;
const WEEKEND_HOUR = 120;
/** A slot starts from this many matches at the wider rate, so that a thin one stays close to it. */
const PRIOR_MATCHES = 20;

export const hourOfWeek = (localMs: number): number => ((localMs / HOUR_MS + EPOCH_HOUR) | 0) % WEEK_HOURS;

export interface Season {
  pattern: "flat" | "daily" | "weekly";
  /** One for each hour of the week, or one for all. */
  rates: number[];
  /** How many times the variance of chance alone the misses of these rates come to. */
  dispersion: number;
}

export const rateAt = (rates: number[], localMs: number): number => rates[hourOfWeek(localMs) % rates.length] ?? 0;

/** A slow wobble hides within hours and shows only in longer blocks, so the worst of three lengths counts. */
export function dispersionOf(hours: HourCount[], rates: number[]): number {
  let variance = 0;
  const misses = hours.map(({ evaluated, matched }, index) => {
    const rate = Math.min(0.999, rates[index] ?? 0);
    variance += evaluated * rate * (1 - rate);
    return matched - evaluated * rate;
  });
  const ratios = [HOUR_MS, 8 * HOUR_MS, DAY_MS].map((blockMs) => {
    let [sum, miss, blocks, blockEndMs] = [0, 0, 0, 0];
    hours.forEach(({ localMs }, index) => {
      if (localMs >= blockEndMs) {
        sum += miss * miss;
        miss = 0;
        blocks++;
        blockEndMs = (Math.floor(localMs / blockMs) + 1) * blockMs;
      }
      miss += misses[index] ?? 0;
    });
    // Less its standard error under chance alone, or the worst of three would slow the alert on a steady rate.
    return (sum + miss * miss) / variance - Math.sqrt(2 / blocks);
  });
  return Math.max(1, ...ratios);
}

/** Matches against expected matches, in groups. */
class Ratios {
  readonly #groups: { matched: number; expected: number }[] = [];

  add(group: number, matched: number, expected: number): void {
    const sums = this.sums(group);
    sums.matched += matched;
    sums.expected += expected;
  }

  sums(group: number): { matched: number; expected: number } {
    this.#groups[group] ??= { matched: 0, expected: 0 };
    return this.#groups[group];
  }

  factor(group: number, without = { matched: 0, expected: 0 }): number {
    const { matched, expected } = this.sums(group);
    return (matched - without.matched + PRIOR_MATCHES) / (expected - without.expected + PRIOR_MATCHES);
  }
}

function seasonOf(pattern: Season["pattern"], hours: HourCount[], rates: number[]): Season {
  const fitted = hours.map((hour) => rateAt(rates, hour.localMs));
  return { pattern, rates, dispersion: dispersionOf(hours, fitted) };
}

const isWeekend = (hour: number): number => Number(hour >= WEEKEND_HOUR);

/** From coarse to fine, so that a thin slot borrows from the same hour on other days, and from the rest of its day. */
const DAILY_SLOTS: ((hour: number) => number)[] = [
  isWeekend,
  (hour) => Math.floor((hour % 24) / 4),
  (hour) => (hour % 24) + 24 * isWeekend(hour),
];

function dailySeason(hours: HourCount[], mean: number): Season {
  const week = new Ratios();
  for (const { localMs, evaluated, matched } of hours) week.add(hourOfWeek(localMs), matched, evaluated * mean);
  let rates: number[] = Array(WEEK_HOURS).fill(mean);
  for (const slotOf of DAILY_SLOTS) {
    const slots = new Ratios();
    rates.forEach((rate, hour) => {
      const { matched, expected } = week.sums(hour);
      slots.add(slotOf(hour), matched, (expected * rate) / mean);
    });
    rates = rates.map((rate, hour) => rate * slots.factor(slotOf(hour)));
  }
  return seasonOf("daily", hours, rates);
}

/**
 * The daily rates, times a factor for each stretch of `width` hours of the week. So many factors would fit noise, so
 * each week's misses are measured against factors from the other weeks alone.
 */
function weeklySeason(hours: HourCount[], daily: number[], width: number): Season {
  const firstMs = Math.floor((hours[0]?.localMs ?? 0) / DAY_MS) * DAY_MS;
  const slotOf = (hour: HourCount): number => Math.floor(hourOfWeek(hour.localMs) / width);
  const stretchOf = (hour: HourCount): number => Math.floor((hour.localMs - firstMs) / (width * HOUR_MS));
  const [slots, stretches] = [new Ratios(), new Ratios()];
  for (const hour of hours) {
    const expected = hour.evaluated * rateAt(daily, hour.localMs);
    slots.add(slotOf(hour), hour.matched, expected);
    stretches.add(stretchOf(hour), hour.matched, expected);
  }
  const heldOut = hours.map(
    (hour) => rateAt(daily, hour.localMs) * slots.factor(slotOf(hour), stretches.sums(stretchOf(hour))),
  );
  return {
    pattern: "weekly",
    rates: daily.map((rate, hour) => rate * slots.factor(Math.floor(hour / width))),
    dispersion: dispersionOf(hours, heldOut),
  };
}

/** Whole days, quarter days for a day in another time zone, and hours for a weekly job. */
const WEEKLY_WIDTHS = [24, 6, 1];
/** A weekly pattern must remove this much of the variation, or a lucky fit would make the alert too sure. */
const WEEKLY_GAIN = 2;

export function fitSeason(hours: HourCount[], { mean, days }: { mean: number; days: number }): Season {
  if (days < 7) return seasonOf("flat", hours, [mean]);
  const daily = dailySeason(hours, mean);
  if (days < 14 || daily.dispersion <= WEEKLY_GAIN) return daily;
  const weekly = WEEKLY_WIDTHS.map((width) => weeklySeason(hours, daily.rates, width)).reduce((best, other) =>
    other.dispersion < best.dispersion ? other : best,
  );
  return weekly.dispersion * WEEKLY_GAIN < daily.dispersion ? weekly : daily;
}
