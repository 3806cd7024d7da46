/** What a monitor has to say at the moment that it has reached. */
import { HOUR_MS } from "../../schemas/time.js";
import { type Finding, findingOf } from "./alarm.js";
import { byRank } from "./incidents.js";
import { alarmsOf, type Monitor } from "./monitor.js";
import type { Tuning } from "./tuning.js";

/** Traffic that stopped longer ago than this is history, however it ended. */
const CURRENT_MS = HOUR_MS;

export interface Standing extends Finding {
  /** When its watch fired, which an import can put long ago. */
  openedMs: number;
}

/** The findings of the watches that are firing and still see a rise, with the one that explains the most first. */
export function standingIn(monitor: Monitor, tuning: Tuning): Standing[] {
  if (monitor.alarm.trafficMs < monitor.atMs - CURRENT_MS) return [];
  const alarms = alarmsOf(monitor).flatMap((alarm) => {
    const finding = findingOf(alarm, tuning);
    const openedMs = alarm.latch.firedMs;
    return finding && openedMs !== null && alarm.trafficMs >= monitor.atMs - CURRENT_MS
      ? [{ ...finding, openedMs }]
      : [];
  });
  return [...(monitor.creep.episode ? [monitor.creep.episode] : []), ...alarms].sort(byRank);
}

/** Whether some evidence suffices, and has yet to last. */
export function isPending(monitor: Monitor, tuning: Tuning): boolean {
  return alarmsOf(monitor).some((alarm) => alarm.latch.firedMs === null && findingOf(alarm, tuning) !== null);
}
