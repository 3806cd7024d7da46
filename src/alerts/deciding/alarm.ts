/** Decides when to fire, from the verdicts that may page: one CUSUM for each test, and the ceiling. */
import { z } from "zod";
import { CeilingWindow, isAbove, slideWindow } from "./ceiling.js";
import { BUCKET_MS, type Count, type Share, Slice, totalOf } from "./counts.js";
import { extendRun, hasFaded, isCalm, isRaised, newRun, Run, type Test } from "./cusum.js";
import { Latch, newLatch, turnLatch } from "./latch.js";
import type { Tuning } from "./tuning.js";

export const Episode = z.object({
  cause: z.enum(["rise", "ceiling", "creep"]),
  /** Null for all traffic. */
  slice: Slice.nullable(),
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
  slice: Slice.nullable(),
  runs: z.array(Run),
  window: CeilingWindow,
  latch: Latch,
  episode: Episode.nullable(),
  /** The end of the last bucket with traffic. */
  trafficMs: z.number(),
});
export type Alarm = z.infer<typeof Alarm>;

export function newAlarm(slice: Slice | null = null): Alarm {
  return { slice, runs: [], window: [], latch: newLatch(), episode: null, trafficMs: 0 };
}

export interface Finding extends Share {
  cause: Episode["cause"];
  slice: Slice | null;
  risingSinceMs: number;
  baselineRate: number | null;
}

/** What says that the rate is raised right now, if anything does. */
export function findingOf({ slice, runs, window }: Alarm, tuning: Tuning): Finding | null {
  const run = runs.find((one) => isRaised(one, tuning.minSessions) && !hasFaded(one));
  if (run) {
    const { evaluated, matched } = run;
    return {
      cause: "rise",
      slice,
      risingSinceMs: run.sinceMs,
      evaluated,
      matched,
      baselineRate: run.expected / evaluated,
    };
  }
  if (!isAbove(window, tuning)) return null;
  return { cause: "ceiling", slice, risingSinceMs: window[0]?.startMs ?? 0, ...totalOf(window), baselineRate: null };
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
  Object.assign(alarm, newAlarm(alarm.slice), { trafficMs: alarm.trafficMs });
  return episode && { ...episode, closedMs: atMs };
}
