/** How false alarms and delays are measured. Every contestant sees the same streams. */
import { createHash } from "node:crypto";
import { Random } from "../../src/demo/random.js";
import { CONTESTANTS, type ContestantName, type Firing, type Stream } from "./contestants.js";
import { uniform } from "./draws.js";
import { DAY, generate, HOUR, type Scenario, shifted } from "./scenarios.js";

/** A contestant at one strictness. */
export interface Entry {
  name: ContestantName;
  strictness: number;
}

export interface Sample {
  scenario: Scenario;
  count: number;
  /** Streams with different seeds are independent. */
  seed: string;
}

const COOLDOWN = HOUR;

export const seeded = (words: string): Random => new Random(createHash("sha256").update(words).digest().readInt32BE());

const randomOf = ({ scenario, seed }: Sample, index: number): Random => seeded(`${seed} ${scenario.about} ${index}`);

const watchFromOf = ({ cold, firstDay = 0 }: Scenario): number => (cold ? 0 : (firstDay + 29) * DAY);

function quietStream(sample: Sample, index: number): Stream {
  const { scenario } = sample;
  const watchFrom = watchFromOf(scenario);
  const { buckets } = generate(scenario, watchFrom + (scenario.cold ? 14 : 90) * DAY, randomOf(sample, index));
  return { scenario, buckets, watchFrom, history: {} };
}

function incidentsPer90Days(firings: Firing[], { buckets, watchFrom }: Stream): number {
  const opened = firings.filter(
    (firing, index) =>
      firing.opened > watchFrom && firing.opened - (firings[index - 1]?.closed ?? -Infinity) >= COOLDOWN,
  );
  return (opened.length * 90 * DAY) / (buckets.length - watchFrom);
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Runs the entries, preparing each contestant once. */
function runAll(entries: Entry[], stream: Stream): Firing[][] {
  const prepared = new Map(
    [...new Set(entries.map(({ name }) => name))].map((name) => [name, CONTESTANTS[name](stream)]),
  );
  return entries.map(({ name, strictness }) => prepared.get(name)?.(strictness) ?? []);
}

export interface FalseAlarms {
  per90Days: number;
  standardError: number;
}

export function meanWithError(values: number[]): FalseAlarms {
  const per90Days = mean(values);
  return { per90Days, standardError: Math.sqrt(mean(values.map((v) => (v - per90Days) ** 2)) / values.length) };
}

export function falseAlarms(entries: Entry[], sample: Sample): FalseAlarms[] {
  const counts = entries.map((): number[] => []);
  for (let index = 0; index < sample.count; index++) {
    const stream = quietStream(sample, index);
    for (const [entry, firings] of runAll(entries, stream).entries()) {
      counts[entry]?.push(incidentsPer90Days(firings, stream));
    }
  }
  return counts.map(meanWithError);
}

/** Gives each contestant the strictness for one false alarm in 90 days, which production could not know. */
export function tune(names: ContestantName[], sample: Sample): Entry[] {
  const streams = Array.from({ length: sample.count }, (_, index) => quietStream(sample, index));
  return names.map((name) => {
    const runs = streams.map((stream) => ({ stream, run: CONTESTANTS[name](stream) }));
    function isTooLax(strictness: number): boolean {
      let total = 0;
      return runs.some(({ stream, run }) => {
        const firings = run(strictness);
        // A rule that never stops firing opens few incidents, so each 5 days of firing counts as one more.
        const length = firings.reduce((sum, one) => sum + Math.min(one.closed, stream.buckets.length) - one.opened, 0);
        total += incidentsPer90Days(firings, stream) + Math.floor(length / (5 * DAY));
        return total > runs.length;
      });
    }
    let [lax, strict] = name === "Signals" ? [0.25, 2] : [0.05, 400];
    while (strict / lax > 1.025) {
      const middle = Math.sqrt(lax * strict);
      if (isTooLax(middle)) lax = middle;
      else strict = middle;
    }
    return { name, strictness: strict };
  });
}

export interface Shifts {
  changes: ((rate: number) => number)[];
  /** When it may start, in hours from the start of watching. */
  fromHour: number;
  toHour: number;
}

/** Hours from the shift to the alarm, by entry and change: Infinity after a day. A trial that was firing is left out. */
export function delays(entries: Entry[], sample: Sample, { changes, fromHour, toHour }: Shifts): number[][][] {
  const { scenario } = sample;
  const watchFrom = watchFromOf(scenario);
  const hours = entries.map(() => changes.map((): number[] => []));
  for (let trial = 0; trial < sample.count; trial++) {
    const random = randomOf(sample, trial);
    const start = watchFrom + uniform(random, fromHour, toHour) * HOUR;
    const history = generate(scenario, Math.ceil(start) + DAY, random);
    for (const [which, change] of changes.entries()) {
      const stream = { scenario, buckets: shifted(history, start, change, random), watchFrom, history };
      for (const [entry, firings] of runAll(entries, stream).entries()) {
        const delay = (firings.find((firing) => firing.closed > start)?.opened ?? Infinity) - start;
        if (delay > 0) hours[entry]?.[which]?.push(delay <= DAY ? delay / HOUR : Infinity);
      }
    }
  }
  return hours;
}

export const shareWithin = (hours: number[], limit: number): number =>
  hours.filter((delay) => delay <= limit).length / hours.length;

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Infinity;
