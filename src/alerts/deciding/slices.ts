/** A rise in a small part of the traffic hardly moves the whole, so such parts have alarms of their own. */
import { z } from "zod";
import { DAY_MS } from "../../schemas/time.js";
import { Alarm, type Episode, newAlarm, watch } from "./alarm.js";
import { type Baseline, MAX_RATE } from "./baseline.js";
import { BUDGET_PARTS, divergence, thresholdFor } from "./budget.js";
import type { CohortBaseline } from "./cohorts.js";
import { type Cell, Slice } from "./counts.js";
import { type Test, upward } from "./cusum.js";
import {
  forgetLaunches,
  isNew,
  isWithdrawn,
  Launches,
  launchesPerDay,
  newLaunches,
  noteLaunches,
  olderThan,
} from "./launches.js";
import { familyOf, type Weigh, weigherOf } from "./mix.js";
import type { Tuning } from "./tuning.js";

export const SliceWatches = z.object({
  launches: Launches,
  /** By the id of the slice. */
  alarms: z.record(z.string(), z.object({ slice: Slice, alarm: Alarm })),
});
export type SliceWatches = z.infer<typeof SliceWatches>;

export const newSliceWatches = (): SliceWatches => ({ launches: newLaunches(), alarms: {} });

/** A small slice must rise far to be seen at all, so each is tested for the shift and for this power of it (2 gives 6). */
const POWERS = [1, 2.6];
/** What two releases do not share of the rate's variation, such as the users who are pinned to each, at most. */
const MAX_LAUNCH_DISPERSION = 1.5;
/** A launch's threshold starts as if it had had this many tries, and rises as it has more. */
const FIRST_TRIES = 5;

/** One bucket, and what is expected of it. */
export interface Scene {
  startMs: number;
  cells: Cell[];
  /** The rate to expect of a session of weight 1. */
  usual: number;
  baseline: Baseline | null;
  tuning: Tuning;
}

interface Sums {
  evaluated: number;
  matched: number;
  weight: number;
}

function liveSums(cells: Cell[], weigh: Weigh): Sums {
  const sums = { evaluated: 0, matched: 0, weight: 0 };
  for (const { kind, liveEvaluated, liveMatched } of cells) {
    sums.evaluated += liveEvaluated;
    sums.matched += liveMatched;
    sums.weight += liveEvaluated * weigh(kind);
  }
  return sums;
}

const lowOf = (rate: number, { floor }: Tuning): number => Math.min(MAX_RATE, Math.max(floor, rate));

function cohortTests(cohort: CohortBaseline, own: Sums, { usual: overall, baseline, tuning }: Scene): Test[] {
  const { ratio, margin, dispersion, typicalBucket, sessionsPerDay } = cohort;
  const usual = Math.min(1, (overall * ratio * own.weight) / own.evaluated);
  const [low, typical] = [lowOf(usual * margin, tuning), lowOf(cohort.rate, tuning)];
  const days = (tuning.budgetDays * POWERS.length * (baseline?.cohortCount ?? 1)) / BUDGET_PARTS.cohorts;
  return POWERS.map((power) => {
    const shift = tuning.shift ** power;
    const threshold = thresholdFor((sessionsPerDay * divergence(typical, upward(typical, shift))) / dispersion, days);
    return { usual, low, high: low < MAX_RATE ? upward(low, shift) : low, threshold, dispersion, typicalBucket };
  });
}

/** Null when there is nothing to compare it with. */
function launchTests({ launches, alarms }: SliceWatches, slice: Slice, own: Sums, scene: Scene): Test[] | null {
  const { baseline, tuning, startMs } = scene;
  const launch = launches.seen[slice.id];
  const older = liveSums(olderThan(launches, slice, scene.cells), weigherOf(baseline?.mix));
  // Once it has taken all the traffic, only the usual rate can tell that its trouble is over.
  const isAlone = older.evaluated < own.evaluated / 10 && Boolean(alarms[slice.id]?.alarm.episode);
  if (!launch || !(older.evaluated || isAlone)) return null;
  const weight = Math.max(own.weight / own.evaluated, baseline?.mix.hardest[familyOf(slice)] ?? 0);
  const usual = Math.min(1, scene.usual * weight);
  const low = lowOf(usual, tuning);
  const rest = isAlone ? undefined : { matched: older.matched, expected: (older.weight * low) / weight };
  const dispersion = Math.min(MAX_LAUNCH_DISPERSION, baseline?.dispersion ?? MAX_LAUNCH_DISPERSION);
  const compared = (own.evaluated * older.evaluated) / (own.evaluated + older.evaluated);
  launch.tries += Math.min(1, compared * divergence(low, upward(low, tuning.shift)));
  const chances = launchesPerDay(launches, startMs) * tuning.budgetDays * POWERS.length;
  const threshold = Math.max(2.5, Math.log((chances * Math.max(FIRST_TRIES, launch.tries)) / BUDGET_PARTS.launches));
  return POWERS.map((power) => {
    const high = low < MAX_RATE ? upward(low, tuning.shift ** power) : low;
    // The last stragglers of an old release can be unlike the rest, so it must also be worse than is usual.
    const leastRatio = Math.sqrt(tuning.shift);
    return { usual, low, high, threshold, dispersion, typicalBucket: Infinity, rest, leastRatio };
  });
}

/** The slices of this bucket that are watched, each with its cells. */
function watchedIn({ launches, alarms }: SliceWatches, scene: Scene): Map<string, { slice: Slice; cells: Cell[] }> {
  const watched = new Map<string, { slice: Slice; cells: Cell[] }>();
  for (const cell of scene.cells) {
    if (!cell.liveEvaluated) continue;
    for (const slice of cell.kind.slices) {
      const { id } = slice;
      const isWatched =
        scene.baseline?.cohorts[id] || alarms[id]?.alarm.episode || isNew(launches, slice, scene.startMs);
      if (!isWatched) continue;
      if (!watched.get(id)?.cells.push(cell)) watched.set(id, { slice, cells: [cell] });
    }
  }
  return watched;
}

/** Puts one bucket to the alarm of each slice. Gives the episodes that it ended. */
export function watchSlices(watches: SliceWatches, scene: Scene): Episode[] {
  const { launches, alarms } = watches;
  const { startMs, baseline } = scene;
  const tuning = scene.tuning.above === null ? scene.tuning : { ...scene.tuning, above: null };
  noteLaunches(launches, scene.cells, startMs);
  const ended: (Episode | null)[] = [];
  const tested = new Set<string>();
  for (const [id, { slice, cells }] of watchedIn(watches, scene)) {
    const own = liveSums(cells, weigherOf(baseline?.mix));
    const cohort = baseline?.cohorts[id];
    const tests = cohort ? cohortTests(cohort, own, scene) : launchTests(watches, slice, own, scene);
    if (!tests) continue;
    alarms[id] ??= { slice, alarm: newAlarm(slice) };
    ended.push(watch(alarms[id].alarm, { startMs, evaluated: own.evaluated, matched: own.matched }, tests, tuning));
    tested.add(id);
  }
  for (const id in alarms) {
    const entry = alarms[id];
    if (!entry || tested.has(id)) continue;
    const { slice, alarm } = entry;
    // With no sessions there is no evidence either way, so a slice that has gone would fire for ever.
    const isGone = alarm.trafficMs < startMs - DAY_MS || (!baseline?.cohorts[id] && isWithdrawn(launches, slice));
    if (!alarm.episode) {
      if (isGone) delete alarms[id];
      continue;
    }
    if (isGone) alarm.runs = [];
    ended.push(watch(alarm, { startMs, evaluated: 0, matched: 0 }, [], tuning));
  }
  if (startMs % DAY_MS === 0) forgetLaunches(launches, startMs);
  return ended.filter((episode) => episode !== null);
}
