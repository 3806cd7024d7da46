/**
 * A rate that rises a little each day never stands out from a baseline that follows it. So each midnight the last week
 * is compared with the weeks before the last two, and allowance is made for how much those weeks differed.
 */
import { z } from "zod";
import { DAY_MS, floorTo } from "../../schemas/time.js";
import { Episode } from "./alarm.js";
import { BUDGET_PARTS } from "./budget.js";
import { type Hour, rateOf, totalOf } from "./counts.js";
import { MIN_MATCHES } from "./cusum.js";
import type { Tuning } from "./tuning.js";

/** `evaluated` is weighed for the mix of traffic. */
const Day = z.object({ startMs: z.number(), evaluated: z.number(), matched: z.number(), live: z.number() });
type Day = z.infer<typeof Day>;

export const Creep = z.object({
  days: z.array(Day),
  /** A creep that is real, but too small so far to page for. */
  suspected: Episode.nullable(),
  episode: Episode.nullable(),
  /** How far the rate had come when the episode opened. */
  reachedRate: z.number(),
});
export type Creep = z.infer<typeof Creep>;

export const newCreep = (): Creep => ({ days: [], suspected: null, episode: null, reachedRate: 0 });

const WEEK = 7;
const KEPT_DAYS = 12 * WEEK;
const MIN_EARLIER_DAYS = 2 * WEEK;
/** As parts of the rise that `shift` names: with the default, 1.5 and 1.1 times the earlier rate. */
const LEVELS = { raised: 0.5, suspected: 0.1 };
/** It is over when no more than this part of it is left. */
const LEFT_WHEN_CALM = 1 / 3;
/** Backfilled verdicts, and those from before a resolve, must not page. */
const MIN_LIVE_SHARE = 0.75;

function daysOf(hours: Hour[]): Day[] {
  const days: Day[] = [];
  for (const { startMs, evaluated, matched, liveShare } of hours) {
    let day = days.at(-1);
    if (!day || startMs >= day.startMs + DAY_MS) {
      day = { startMs: floorTo(startMs, DAY_MS), evaluated: 0, matched: 0, live: 0 };
      days.push(day);
    }
    day.evaluated += evaluated;
    day.matched += matched;
    day.live += evaluated * liveShare;
  }
  return days;
}

/** Weights are relative to the latest mix, so the older days are rescaled by how the days in both lists changed. */
function joined(known: Day[], latest: Day[]): Day[] {
  const firstMs = latest[0]?.startMs ?? Infinity;
  const was = new Map(known.map((day) => [day.startMs, day]));
  const both = latest.slice(0, WEEK).filter((day) => was.get(day.startMs)?.matched === day.matched);
  const scale = totalOf(both).evaluated / totalOf(both.flatMap((day) => was.get(day.startMs) ?? [])).evaluated || 1;
  const older = known.filter((day) => day.startMs < firstMs);
  return [...older.map((day) => ({ ...day, evaluated: day.evaluated * scale })), ...latest];
}

/** The variance of a week's rate, relative to the mean. Whole weeks cancel a weekly pattern, and show a slow wander. */
function weeklyVariance(days: Day[], rate: number): number {
  const squared = (some: Day[]): number => (rateOf(totalOf(some)) / rate - 1) ** 2;
  const weeks = days.slice(WEEK - 1).map((_, index) => squared(days.slice(index, index + WEEK)));
  const ofWeeks = weeks.reduce((sum, square) => sum + square, 0) / weeks.length / (1 - WEEK / days.length);
  // A few weeks can agree by luck. Their days then still show how much the rate moves.
  const ofDays = days.reduce((sum, day) => sum + day.evaluated * squared([day]), 0) / totalOf(days).evaluated;
  return Math.max(ofWeeks, (2 * ofDays) / WEEK);
}

/** The last week, if it is above the earlier ones by more than chance allows. */
function findCreep(days: Day[], atMs: number, tuning: Tuning): Episode | null {
  const earlier = days.filter((day) => day.startMs < atMs - 2 * WEEK * DAY_MS);
  const week = days.filter((day) => day.startMs >= atMs - WEEK * DAY_MS);
  const { evaluated, matched } = totalOf(week);
  if (earlier.length < MIN_EARLIER_DAYS || matched < MIN_MATCHES || evaluated < tuning.minSessions) return null;
  if (week.reduce((sum, day) => sum + day.live, 0) < MIN_LIVE_SHARE * evaluated) return null;
  const before = totalOf(earlier);
  const baselineRate = (before.matched + 0.5) / (before.evaluated + 1);
  const low = Math.max(tuning.floor, baselineRate);
  const variance = Math.max(weeklyVariance(earlier, baselineRate), 1 / (evaluated * low));
  const errors = Math.log(matched / evaluated / low) / Math.sqrt(variance * (1 + WEEK / earlier.length));
  const needed = Math.sqrt(2 * Math.log(1 + tuning.budgetDays / WEEK / BUDGET_PARTS.creep));
  // The variance is itself an estimate, and a poor one from few weeks.
  if (errors < needed * (1 + WEEK / 2 / earlier.length)) return null;
  const risingSinceMs = atMs - WEEK * DAY_MS;
  return {
    cause: "creep",
    slice: null,
    risingSinceMs,
    evaluated,
    matched,
    baselineRate,
    openedMs: atMs,
    closedMs: null,
  };
}

/** `hours` are the ordinary hours from `fromMs` up to midnight, which is `atMs`. Gives the episode that it ended. */
export function watchCreep(
  creep: Creep,
  { hours, fromMs, atMs }: { hours: Hour[]; fromMs: number; atMs: number },
  tuning: Tuning,
): Episode | null {
  const oldestMs = Math.max(floorTo(fromMs, DAY_MS), atMs - KEPT_DAYS * DAY_MS);
  creep.days = joined(creep.days, daysOf(hours)).filter((day) => day.startMs >= oldestMs);
  const lastDays = rateOf(totalOf(creep.days.slice(-3)));
  const isOver = (rate: number, { baselineRate }: Episode, level: number): boolean =>
    rate >= Math.max(tuning.floor, baselineRate ?? 0) * (1 + (tuning.shift - 1) * level);
  const { episode } = creep;
  if (episode) {
    const usual = episode.baselineRate ?? 0;
    if (lastDays - usual > LEFT_WHEN_CALM * (rateOf(episode) - usual)) return null;
    creep.episode = null;
    return { ...episode, closedMs: atMs };
  }
  const found = findCreep(creep.days, atMs, tuning);
  const rate = found ? Math.min(rateOf(found), lastDays) : 0;
  creep.episode = found && isOver(rate, found, LEVELS.raised) ? found : null;
  creep.reachedRate = found ? Math.max(rateOf(found), lastDays) : 0;
  creep.suspected = found && !creep.episode && isOver(rate, found, LEVELS.suspected) ? found : null;
  return null;
}
