/** Decides when to fire, from the verdicts that may page: one CUSUM for each test, and the ceiling. */
import { z } from "zod";
import { CeilingWindow, isAbove, slideWindow } from "./ceiling.js";
import { BUCKET_MS, type Count, type Share, totalOf } from "./counts.js";
import { extendRun, hasFaded, isCalm, isRaised, newRun, Run, type Test } from "./cusum.js";
import { Latch, newLatch, turnLatch } from "./latch.js";
import type { Tuning } from "./tuning.js";

const Episode = z.object({
  cause: z.enum(["rise", "ceiling"]),
  risingSinceMs: z.number(),
  openedMs: z.number(),
  closedMs: z.number().nullable(),
  evaluated: z.number(),
  matched: z.number(),
  baselineRate: z.number().nullable(),
});
/** One stretch of firing. Its counts are those that fired it. */
export type Episode = z.infer<typeof Episode>;

export const Alarm = z.object({
  runs: z.array(Run),
  window: CeilingWindow,
  latch: Latch,
  episode: Episode.nullable(),
  /** The end of the last bucket with traffic. */
  trafficMs: z.number(),
});
export type Alarm = z.infer<typeof Alarm>;

export const newAlarm = (): Alarm => ({ runs: [], window: [], latch: newLatch(), episode: null, trafficMs: 0 });

export interface Finding extends Share {
  cause: Episode["cause"];
  risingSinceMs: number;
  baselineRate: number | null;
}

/** What says that the rate is raised right now, if anything does. */
export function findingOf({ runs, window }: Alarm, tuning: Tuning): Finding | null {
  const run = runs.find((one) => isRaised(one, tuning.minSessions) && !hasFaded(one));
  if (run) {
    const { evaluated, matched } = run;
    return { cause: "rise", risingSinceMs: run.sinceMs, evaluated, matched, baselineRate: run.expected / evaluated };
  }
  if (!isAbove(window, tuning)) return null;
  return { cause: "ceiling", risingSinceMs: window[0]?.startMs ?? 0, ...totalOf(window), baselineRate: null };
}

/** Gives the episode that this bucket ended, if it ended one. */
export function watch(alarm: Alarm, count: Count, tests: Test[], tuning: Tuning): Episode | null {
  const { runs, window, latch, episode } = alarm;
  const atMs = count.startMs + BUCKET_MS;
  const hasTraffic = count.evaluated > 0;
  if (hasTraffic) {
    tests.forEach((test, index) => {
      runs[index] ??= newRun();
      extendRun(runs[index], count, test, latch.firedMs !== null);
    });
    if (tuning.above !== null) slideWindow(window, count, tuning);
    alarm.trafficMs = atMs;
  }
  const finding = findingOf(alarm, tuning);
  const calm = runs.every(isCalm) && !isAbove(window, tuning);
  if (!turnLatch(latch, { atMs, hasTraffic, raised: finding !== null, calm }, tuning)) return null;
  if (finding && latch.firedMs !== null) {
    alarm.episode = { ...finding, openedMs: atMs, closedMs: null };
    return null;
  }
  Object.assign(alarm, newAlarm(), { trafficMs: alarm.trafficMs });
  return episode && { ...episode, closedMs: atMs };
}

/** An episode that starts within the cooldown of the one before belongs to the same incident. */
export function joinWithinCooldown(episodes: Episode[], cooldownMs: number): Episode[] {
  const incidents: Episode[] = [];
  for (const episode of episodes) {
    const last = incidents.at(-1);
    if (last?.closedMs && episode.openedMs - last.closedMs < cooldownMs) last.closedMs = episode.closedMs;
    else incidents.push({ ...episode });
  }
  return incidents;
}
