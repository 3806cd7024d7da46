/** Signals' own deciding code, and the usual rules. */
import { BUCKET_MS, type RateBucket } from "../../src/alerts/deciding/counts.js";
import { logLikelihoodRatio, upward } from "../../src/alerts/deciding/cusum.js";
import { incidentsOf } from "../../src/alerts/deciding/incidents.js";
import { newLatch, turnLatch } from "../../src/alerts/deciding/latch.js";
import { type Monitor, newMonitor, replay } from "../../src/alerts/deciding/monitor.js";
import { tuningOf } from "../../src/alerts/deciding/tuning.js";
import { AlertPolicy } from "../../src/schemas/signal.js";
import { MINUTE_MS } from "../../src/schemas/time.js";
import { DAY, HOUR, knownRate, type Scenario, START_MS } from "./scenarios.js";

export interface Stream {
  scenario: Scenario;
  buckets: RateBucket[];
  /** The index from which alarms count. */
  watchFrom: number;
  /** The same object for streams that share all buckets before `watchFrom`. */
  history: object;
}

/** From the end of the bucket that fired to the end of the one that recovered, as indexes. */
export interface Firing {
  opened: number;
  closed: number;
}

/** A strictness of 1 is the rule's default setting, and a higher one fires less. */
export type Contestant = (stream: Stream) => (strictness: number) => Firing[];

const DEFAULTS = tuningOf(AlertPolicy.parse({}));
const indexOf = (atMs: number): number => (atMs - START_MS) / BUCKET_MS;

const warmed = new WeakMap<object, Map<number, Monitor>>();

/** Its one setting here is the policy's `falseAlarmEvery`. */
const signals: Contestant =
  ({ buckets, watchFrom, history }) =>
  (strictness) => {
    const tuning = { ...DEFAULTS, budgetDays: DEFAULTS.budgetDays * strictness ** 8 };
    const until = (index: number) => ({ buckets, tuning, throughMs: START_MS + index * BUCKET_MS });
    const known = warmed.get(history) ?? new Map<number, Monitor>();
    const monitor = known.get(strictness) ?? replay(newMonitor({ atMs: START_MS }), until(watchFrom)).monitor;
    warmed.set(history, known.set(strictness, monitor));
    return incidentsOf(replay(monitor, until(buckets.length)).episodes, 0, tuning).map(({ openedMs, closedMs }) => ({
      opened: indexOf(openedMs),
      closed: closedMs === null ? Infinity : indexOf(closedMs),
    }));
  };

/** Sums over any stretch of buckets, from `from` up to but not including `to`. */
function sumsOf({ buckets }: Stream, field: "evaluated" | "matched"): (from: number, to: number) => number {
  const running = new Float64Array(buckets.length + 1);
  buckets.forEach((bucket, index) => {
    running[index + 1] = (running[index] ?? 0) + bucket[field];
  });
  return (from, to) => (running[Math.max(0, to)] ?? 0) - (running[Math.max(0, from)] ?? 0);
}

interface Rule {
  forMinutes: number;
  keepMinutes: number;
  /** Called with the end of each bucket in turn. */
  read(end: number): { raised: boolean; calm: boolean };
  recovered?(): void;
}

/** The rivals get the product's persistence, and stay silent for their first two days. */
function firingsOf({ buckets, watchFrom }: Stream, rule: Rule): Firing[] {
  const latch = newLatch();
  const persistence = { forMs: rule.forMinutes * MINUTE_MS, keepFiringMs: rule.keepMinutes * MINUTE_MS };
  const firings: Firing[] = [];
  for (let end = Math.max(2 * DAY, watchFrom - DAY) + 1; end <= buckets.length; end++) {
    const { raised, calm } = rule.read(end);
    if (!turnLatch(latch, { atMs: end * BUCKET_MS, hasTraffic: true, raised, calm }, persistence)) continue;
    const last = firings.at(-1);
    if (last?.closed === Infinity) {
      last.closed = end;
      rule.recovered?.();
    } else firings.push({ opened: end, closed: Infinity });
  }
  return firings;
}

const either = (raised: boolean): { raised: boolean; calm: boolean } => ({ raised, calm: !raised });

/** The last hour's rate is over 1.5 times the true base rate, with 20 sessions, for 15 minutes. */
const staticThreshold: Contestant = (stream) => {
  const [evaluated, matched] = [sumsOf(stream, "evaluated"), sumsOf(stream, "matched")];
  return (strictness) =>
    firingsOf(stream, {
      forMinutes: 15,
      keepMinutes: 30,
      read(end) {
        const sessions = evaluated(end - HOUR, end);
        const limit = stream.scenario.rate * (1 + strictness / 2);
        return either(sessions >= 20 && matched(end - HOUR, end) > limit * sessions);
      },
    });
};

/** The last clock hour is three standard errors over the rate of the 28 days before it. */
const sigmaChart: Contestant = (stream) => {
  const [evaluated, matched] = [sumsOf(stream, "evaluated"), sumsOf(stream, "matched")];
  const sigmas = Array.from({ length: stream.buckets.length / HOUR + 1 }, (_, hour) => {
    const [from, to] = [(hour - 1) * HOUR, hour * HOUR];
    const mean = (matched(from - 28 * DAY, from) + 0.5) / (evaluated(from - 28 * DAY, from) + 1);
    return (matched(from, to) - mean * evaluated(from, to)) / Math.sqrt(evaluated(from, to) * mean * (1 - mean));
  });
  return (strictness) =>
    firingsOf(stream, {
      forMinutes: 0,
      keepMinutes: 30,
      read: (end) => either((sigmas[Math.floor(end / HOUR)] ?? 0) > 3 * strictness),
    });
};

/**
 * Counts, not rates. Every 15 minutes, the last hour is 3 sigma, and the mean of the last six hours 2 sigma, over the
 * same hours, give or take one, in the four weeks before. It recovers under 0.7 times those limits.
 */
const seasonalBand: Contestant = (stream) => {
  const matched = sumsOf(stream, "matched");
  const first = (stream.scenario.firstDay ?? 0) * DAY;
  const levels = Array.from({ length: stream.buckets.length / 3 + 1 }, (_, quarter) => {
    const end = quarter * 3;
    if (end < stream.watchFrom - DAY) return 0;
    const past = { samples: 0, sum: 0, squares: 0, long: 0 };
    for (let week = 1; week <= 4; week++) {
      for (let neighbour = -1; neighbour <= 1; neighbour++) {
        const to = end + neighbour * HOUR - week * 7 * DAY;
        if (to - 6 * HOUR < first) continue;
        const count = matched(to - HOUR, to);
        past.samples++;
        past.sum += count;
        past.squares += count * count;
        past.long += matched(to - 6 * HOUR, to);
      }
    }
    if (past.samples < 3) return 0;
    const mean = past.sum / past.samples;
    const sigma = Math.sqrt(Math.max(1, mean, (past.squares - past.sum * mean) / (past.samples - 1)));
    const longExcess = (matched(end - 6 * HOUR, end) - past.long / past.samples) / 6;
    return Math.min((matched(end - HOUR, end) - mean) / 3, longExcess / 2) / sigma;
  });
  return (strictness) =>
    firingsOf(stream, {
      forMinutes: 0,
      keepMinutes: 0,
      read(end) {
        const level = levels[Math.floor(end / 3)] ?? 0;
        return { raised: level > strictness, calm: level < 0.7 * strictness };
      },
    });
};

/** A CUSUM with no dispersion, margin or step limit, for a doubling of `rateAt`. */
function plainCusum(stream: Stream, rateAt: (index: number) => number, persists: boolean): ReturnType<Contestant> {
  const { rate, perDay } = stream.scenario;
  const perSession = -logLikelihoodRatio({ evaluated: 1, matched: rate }, rate, upward(rate, 2));
  const usualThreshold = Math.max(2.5, Math.log(1 + DEFAULTS.budgetDays * Math.min(DAY, perDay * perSession)));
  const steps = stream.buckets.map((bucket, index) => {
    if (index < stream.watchFrom - DAY) return 0;
    const usual = rateAt(index);
    return logLikelihoodRatio(bucket, usual, upward(usual, 2));
  });
  return (strictness) => {
    const threshold = usualThreshold * strictness;
    let sum = 0;
    return firingsOf(stream, {
      forMinutes: persists ? 10 : 0,
      keepMinutes: persists ? 30 : 0,
      read(end) {
        sum = Math.max(0, Math.min(1.5 * threshold, sum + (steps[end - 1] ?? 0)));
        return { raised: sum >= threshold, calm: sum <= threshold / 2 };
      },
      recovered() {
        sum = 0;
      },
    });
  };
}

/** Its baseline is the flat rate of the 28 days up to the last midnight. */
const textbook: Contestant = (stream) => {
  const [evaluated, matched] = [sumsOf(stream, "evaluated"), sumsOf(stream, "matched")];
  const rateAt = (index: number): number => {
    const midnight = index - (index % DAY);
    return (matched(midnight - 28 * DAY, midnight) + 0.5) / (evaluated(midnight - 28 * DAY, midnight) + 1);
  };
  return plainCusum(stream, rateAt, true);
};

/** It is told the true rate of every hour of the week, and fires at once. */
const oracle: Contestant = (stream) => plainCusum(stream, (index) => knownRate(stream.scenario, index), false);

export const CONTESTANTS = {
  Signals: signals,
  Static: staticThreshold,
  "3-sigma": sigmaChart,
  Band: seasonalBand,
  Textbook: textbook,
  Oracle: oracle,
} satisfies Record<string, Contestant>;

export type ContestantName = keyof typeof CONTESTANTS;
