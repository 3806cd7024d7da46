/** Plays a story to the deciding code. */
import type { Episode } from "../../src/alerts/deciding/alarm.js";
import { BUCKET_MS, type Cell, type Kind, kindOf, type RateBucket, totalOf } from "../../src/alerts/deciding/counts.js";
import { incidentsOf } from "../../src/alerts/deciding/incidents.js";
import { newMonitor, replay } from "../../src/alerts/deciding/monitor.js";
import { type Tuning, tuningAt, tuningOf } from "../../src/alerts/deciding/tuning.js";
import type { Random } from "../../src/demo/random.js";
import { GRID, levelsOf } from "../../src/measures/metric-levels.js";
import { AlertPolicy } from "../../src/schemas/signal.js";
import { durationMs, HOUR_MS } from "../../src/schemas/time.js";
import { binomial, poisson, uniform } from "./draws.js";
import { bucketAt, conditionsOf, DAY, MAX_RATE, START_MS } from "./scenarios.js";
import type { Part, Story } from "./stories.js";
import { type FalseAlarms, meanWithError, seeded } from "./trials.js";

const POLICY = AlertPolicy.parse({});
const HISTORY = 29 * DAY;

/** The series that a story is watched as: one for a rate, and one for each level of a metric. */
interface Lines {
  tunings: Tuning[];
  /** How many of a part's sessions match in each. `rate` is the scenario's. */
  draw(part: Part, sessions: number, rate: number): number[];
}

function linesOf({ metric, base, timeZone }: Story, random: Random): Lines {
  const tuning = tuningOf(POLICY, timeZone);
  if (!metric) {
    const draw: Lines["draw"] = ({ times = 1, rate: own }, sessions, rate) => [
      binomial(random, sessions, Math.min(own === 1 ? 1 - 1e-9 : MAX_RATE, own ?? rate * times)),
    ];
    return { tunings: [tuning], draw };
  }
  const sample = Float64Array.from({ length: 10_000 }, () => metric(random)).sort();
  const quantiles = GRID.map((share) => sample[Math.floor(share * sample.length)] ?? 0);
  const levels = levelsOf(quantiles, tuning.shift);
  return {
    tunings: levels.map((level) => tuningAt(level, levels.length, tuning)),
    draw({ times = 1 }, sessions, rate) {
      const values = Array.from({ length: sessions }, () => (metric(random) * times * rate) / base.rate);
      return levels.map(({ above }) => values.filter((value) => value > above).length);
    },
  };
}

const kinds = new Map<string, Kind>();

function kindOfPart({ service = "", labels = {} }: Part): Kind {
  let name = service;
  for (const by in labels) name += ` ${by} ${labels[by]}`;
  const kind = kinds.get(name) ?? kindOf(service, Object.entries(labels));
  kinds.set(name, kind);
  return kind;
}

function incidentsIn(story: Story, { length, onset }: { length: number; onset: number }, random: Random): Episode[] {
  const { tunings, draw } = linesOf(story, random);
  const conditionsAt = conditionsOf({ about: "", ...story.base }, random);
  const partsAt = story.parts(random);
  const series = tunings.map((): RateBucket[] => []);
  for (let index = 0; index < length; index++) {
    const { sessions, rate } = conditionsAt(index);
    const cells = tunings.map((): Cell[] => []);
    for (const part of partsAt(index, index - onset)) {
      const evaluated = poisson(random, part.sessions ?? sessions * (part.share ?? 0));
      if (!evaluated) continue;
      const [kind, { user }] = [kindOfPart(part), part];
      draw(part, evaluated, rate).forEach((matched, line) => {
        cells[line]?.push({ kind, user, evaluated, matched, liveEvaluated: evaluated, liveMatched: matched });
      });
    }
    cells.forEach((ofLine, line) => {
      const { evaluated, matched } = totalOf(ofLine);
      series[line]?.push(Object.assign(bucketAt(index, evaluated, matched), { cells: ofLine }));
    });
  }
  const throughMs = START_MS + length * BUCKET_MS;
  const episodes = tunings.flatMap(
    (tuning, line) =>
      replay(newMonitor({ atMs: START_MS }), { buckets: series[line] ?? [], tuning, throughMs }).episodes,
  );
  return incidentsOf(episodes, durationMs(POLICY.cooldown), tuningOf(POLICY));
}

export interface StorySample {
  story: Story;
  count: number;
  seed: string;
}

export function falsePages({ story, count, seed }: StorySample): FalseAlarms {
  const pages = Array.from({ length: count }, (_, index) => {
    const span = { length: HISTORY + 90 * DAY, onset: Infinity };
    const incidents = incidentsIn(story, span, seeded(`${seed} ${story.about} ${index}`));
    return incidents.filter(({ openedMs }) => openedMs > START_MS + HISTORY * BUCKET_MS).length;
  });
  return meanWithError(pages);
}

export interface Catch {
  /** From the start of the trouble to the page, or Infinity if none came in time. */
  hours: number;
  /** Those since the start of the trouble. */
  incidents: Episode[];
}

/** The trouble starts at any time of the week. A trial that was already firing is left out. */
export function catches({ story, count, seed }: StorySample): Catch[] {
  return Array.from({ length: count }, (_, index) => {
    const random = seeded(`${seed} ${story.about} ${index}`);
    const onset = HISTORY + Math.floor(uniform(random, 0, 7 * DAY));
    const onsetMs = START_MS + onset * BUCKET_MS;
    const all = incidentsIn(story, { length: onset + (story.withinDays ?? 1) * DAY, onset }, random);
    const incidents = all.filter(({ closedMs }) => (closedMs ?? Infinity) > onsetMs);
    return { hours: ((incidents[0]?.openedMs ?? Infinity) - onsetMs) / HOUR_MS, incidents };
  }).filter(({ hours }) => hours > 0);
}
