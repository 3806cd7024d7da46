/** Seeded synthetic traffic. Time starts on a Monday at midnight, and an index counts five-minute buckets. */
import { BUCKET_MS, type RateBucket } from "../../src/alerts/deciding/counts.js";
import type { Random } from "../../src/demo/random.js";
import { binomial, exponential, normal, poisson, uniform } from "./draws.js";

export const HOUR = 12;
export const DAY = 24 * HOUR;
export const START_MS = Date.UTC(2024, 0, 1);

export interface Scenario {
  about: string;
  rate: number;
  /** Evaluated sessions. */
  perDay: number;
  /** A factor on the rate that repeats, by the hour of the week. The oracle knows it. */
  pattern?(hour: number): number;
  /** The sigma of a lognormal factor on each bucket's rate. */
  burst?: number;
  /** The same, correlated over some hours. */
  wobble?: { sigma: number; hours: number };
  surges?: boolean;
  storms?: boolean;
  /** Watched from its first minute for 14 days, instead of for 90 days after 29 of history. */
  cold?: boolean;
  /** The day of its first traffic. */
  firstDay?: number;
}

const wave = (hour: number, peak: number): number => Math.cos((2 * Math.PI * (hour - peak)) / 24);
const season = (hour: number): number => (1 + 0.5 * wave(hour, 20)) * (hour >= 120 ? 1.3 : 1);
const between =
  (from: number, to: number, factor: number) =>
  (hour: number): number =>
    hour >= from && hour < to ? factor : 1;

const mixed = {
  rate: 0.02,
  perDay: 20_000,
  pattern: season,
  burst: 0.5,
  wobble: { sigma: 0.2, hours: 3 },
  surges: true,
};
const drift = { rate: 0.05, perDay: 20_000, wobble: { sigma: 0.25, hours: 48 } };
const steady = { rate: 0.02, perDay: 50_000 };

export const SCENARIOS = {
  sparse: { about: "0.1% of 1,000", rate: 0.001, perDay: 1000 },
  small: { about: "1% of 10,000", rate: 0.01, perDay: 10_000 },
  large: { about: "5% of 100,000", rate: 0.05, perDay: 100_000 },
  seasonal: { about: "5% of 20,000, season", rate: 0.05, perDay: 20_000, pattern: season },
  smallSeasonal: { about: "1% of 10,000, season", rate: 0.01, perDay: 10_000, pattern: season },
  bursty: { about: "5% of 20,000, burst 0.8", rate: 0.05, perDay: 20_000, burst: 0.8 },
  wobble: {
    about: "5% of 20,000, wobble 0.25 over 3 h",
    rate: 0.05,
    perDay: 20_000,
    wobble: { sigma: 0.25, hours: 3 },
  },
  surge: { about: "1% of 20,000, surges", rate: 0.01, perDay: 20_000, surges: true },
  sampled: { about: "5% of 500 judged", rate: 0.05, perDay: 500 },
  mixed: { about: "2% of 20,000 judged, season, burst 0.5, wobble 0.2 over 3 h, surges", ...mixed },
  batch: { about: "2% of 50,000, ×4 from 02:00 to 03:00", ...steady, pattern: (hour) => between(2, 3, 4)(hour % 24) },
  storms: {
    about: "1% of 10,000, 30 extra matches in one bucket about weekly",
    rate: 0.01,
    perDay: 10_000,
    storms: true,
  },
  drift: { about: "5% of 20,000, wobble 0.25 over 48 h", ...drift },
  monday: { about: "2% of 50,000, ×1.8 on Mondays", ...steady, pattern: between(0, 24, 1.8) },
  mondayWest: {
    about: "monday at UTC−8, first seen on a Wednesday",
    ...steady,
    pattern: between(8, 32, 1.8),
    firstDay: 2,
  },
  weeklyJob: { about: "2% of 50,000, ×4 on Thursdays from 09:00 to 11:00", ...steady, pattern: between(81, 83, 4) },
  rough: {
    about: "0.5% of 50,000, burst 1.2, wobble 0.35 over 8 h, surges",
    rate: 0.005,
    perDay: 50_000,
    burst: 1.2,
    wobble: { sigma: 0.35, hours: 8 },
    surges: true,
  },
  coldMixed: { about: "mixed, in its first 14 days", ...mixed, cold: true },
  coldDrift: { about: "drift, in its first 14 days", ...drift, cold: true },
} satisfies Record<string, Scenario>;

export interface Traffic {
  /** One for each index, empty ones too. */
  buckets: RateBucket[];
  /** The rate that each bucket was drawn with. */
  rates: number[];
}

export function knownRate({ rate, pattern }: Scenario, index: number): number {
  return rate * (pattern?.((index % (7 * DAY)) / HOUR) ?? 1);
}

export function bucketAt(index: number, evaluated: number, matched: number): RateBucket {
  return { startMs: START_MS + index * BUCKET_MS, evaluated, matched, liveEvaluated: evaluated, liveMatched: matched };
}

export const MAX_RATE = 0.95;
const lognormal = (sigma: number, noise: number): number => Math.exp(sigma * noise - (sigma * sigma) / 2);

/** Traffic as a multiple of the usual: days apart, it multiplies or all but stops for some hours. */
function surgesOf(random: Random): (index: number) => number {
  let surge = { from: 0, to: 0, factor: 1 };
  return (index) => {
    if (index >= surge.to) {
      const from = index + exponential(random, 3.5 * DAY);
      const factor = random.chance(0.5) ? uniform(random, 3, 10) : uniform(random, 0, 0.1);
      surge = { from, to: from + uniform(random, 2, 12) * HOUR, factor };
    }
    return index >= surge.from ? surge.factor : 1;
  };
}

/** Gives each bucket's mean number of sessions and its rate. It must be called for each index in turn. */
export function conditionsOf(
  scenario: Scenario,
  random: Random,
): (index: number) => { sessions: number; rate: number } {
  const { perDay, burst, wobble, firstDay = 0 } = scenario;
  const week = Array.from({ length: 7 * DAY }, (_, index) => ({
    sessions: (perDay / DAY) * (1 + 0.7 * wave(index / HOUR, 14)) * (index < 5 * DAY ? 1.14 : 0.65),
    rate: knownRate(scenario, index),
  }));
  const surgeAt = scenario.surges ? surgesOf(random) : () => 1;
  const memory = wobble ? Math.exp(-1 / (wobble.hours * HOUR)) : 0;
  let noise = normal(random);
  return (index) => {
    let { sessions = 0, rate = 0 } = week[index % week.length] ?? {};
    if (burst) rate *= lognormal(burst, normal(random));
    if (wobble) {
      noise = memory * noise + Math.sqrt(1 - memory * memory) * normal(random);
      rate *= lognormal(wobble.sigma, noise);
    }
    return { sessions: index < firstDay * DAY ? 0 : sessions * surgeAt(index), rate };
  };
}

export function generate(scenario: Scenario, length: number, random: Random): Traffic {
  const conditionsAt = conditionsOf(scenario, random);
  const traffic: Traffic = { buckets: [], rates: [] };
  for (let index = 0; index < length; index++) {
    const { sessions, rate } = conditionsAt(index);
    const evaluated = sessions && poisson(random, sessions);
    const matched = binomial(random, evaluated, Math.min(MAX_RATE, rate));
    const extra = scenario.storms && random.chance(1 / (7 * DAY)) ? 30 : 0;
    traffic.buckets.push(bucketAt(index, evaluated + extra, matched + extra));
    traffic.rates.push(rate);
  }
  return traffic;
}

/** The same traffic up to `start`, which may lie inside a bucket, and then a day at a changed rate. */
export function shifted(
  traffic: Traffic,
  start: number,
  change: (rate: number) => number,
  random: Random,
): RateBucket[] {
  return traffic.buckets.slice(0, Math.ceil(start) + DAY).map((bucket, index) => {
    if (index + 1 <= start) return bucket;
    const usual = traffic.rates[index] ?? 0;
    const rate = usual + (change(usual) - usual) * Math.min(1, index + 1 - start);
    return bucketAt(index, bucket.evaluated, binomial(random, bucket.evaluated, Math.min(MAX_RATE, rate)));
  });
}
