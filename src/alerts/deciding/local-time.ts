/** Clock time in a zone, as if it were UTC, so that hours and weekdays are plain arithmetic. */
import { DAY_MS, MINUTE_MS } from "../../schemas/time.js";

export type LocalClock = (atMs: number) => number;

function offsetReader(timeZone: string): (atMs: number) => number {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  return (atMs) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(format.format(atMs)) ?? [];
    return (sign === "-" ? -1 : 1) * (60 * Number(hours) + Number(minutes)) * MINUTE_MS;
  };
}

function createClock(timeZone: string): LocalClock {
  const offsetAt = offsetReader(timeZone);
  // Asking the zone takes microseconds, so it is asked once for each day on which the clocks do not change.
  const steady = new Map<number, number | null>();
  return (atMs) => {
    const day = Math.floor(atMs / DAY_MS);
    let offset = steady.get(day);
    if (offset === undefined) {
      offset = offsetAt(day * DAY_MS);
      if (offset !== offsetAt((day + 1) * DAY_MS)) offset = null;
      steady.set(day, offset);
    }
    return atMs + (offset ?? offsetAt(atMs));
  };
}

const clocks = new Map<string, LocalClock>([["UTC", (atMs) => atMs]]);

export function clockOf(timeZone: string): LocalClock {
  const clock = clocks.get(timeZone) ?? createClock(timeZone);
  clocks.set(timeZone, clock);
  return clock;
}

/** The moments at which the zone's clocks show `localMs`: none in the hour that spring skips, and two in autumn's. */
export function momentsAt(localMs: number, timeZone: string): number[] {
  const clock = clockOf(timeZone);
  const guesses = [localMs - DAY_MS, localMs + DAY_MS].map((nearMs) => localMs - (clock(nearMs) - nearMs));
  return [...new Set(guesses)].filter((atMs) => clock(atMs) === localMs);
}
