import { z } from "zod";

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS: Record<string, number> = { ms: 1, s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const DURATION = /^(?:\d+(?:\.\d+)? ?(?:ms|[smhdw]) ?)+$/i;
const DURATION_HELP = "expected a duration with a unit, such as 30s, 10m, 1h or 90d";
/** Added to the present, it must still give a year of four digits. */
const LONGEST_MS = 365_000 * DAY_MS;

/** Kept as written, so that it prints as written. `durationMs` gives its length. */
export const Duration = z
  .string(DURATION_HELP)
  .max(40, { error: DURATION_HELP, abort: true })
  .regex(DURATION, { error: DURATION_HELP, abort: true })
  .refine((text) => durationMs(text) <= LONGEST_MS, "the longest duration is 365000d");

export function durationMs(duration: string): number {
  let total = 0;
  for (const [, amount, unit = ""] of duration.toLowerCase().matchAll(/([\d.]+) ?(ms|[smhdw])/g)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
  }
  return Math.round(total);
}

function isTimeZone(name: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en-US", { timeZone: name }));
  } catch {
    return false;
  }
}

const ZONE_HELP = "expected the IANA name of a time zone, such as Europe/Berlin or America/New_York";
export const TimeZone = z.string(ZONE_HELP).trim().refine(isTimeZone, ZONE_HELP);

export const Timestamp = z.iso.datetime({ offset: true });

/** A point in time, given as an age ("30d"), a date or a timestamp. */
export const Moment = z.union([Duration, z.iso.date(), Timestamp], {
  error: "expected an age such as 24h or 30d, a date such as 2026-01-31, or an ISO 8601 time with its zone",
});

export function momentMs(moment: string, nowMs: number): number {
  return Math.max(0, DURATION.test(moment) ? nowMs - durationMs(moment) : Date.parse(moment));
}

export const iso = (ms: number): string => new Date(ms).toISOString();
export const isoOrNull = (ms: number | null): string | null => (ms === null ? null : iso(ms));
export const floorTo = (ms: number, stepMs: number): number => Math.floor(ms / stepMs) * stepMs;

/** Includes `fromMs`, excludes `toMs`. */
export interface Window {
  fromMs: number;
  toMs: number;
}
