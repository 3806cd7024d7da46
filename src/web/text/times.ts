import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../schemas/time.js";

export type Instant = string | number | Date;

const LOCALE = "en-US";
const DAY = { month: "short", day: "numeric" } as const;
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;

/** A day of another year than this one names its year. */
function dated(options: Intl.DateTimeFormatOptions): (at: Instant) => string {
  const plain = new Intl.DateTimeFormat(LOCALE, options);
  const withYear = new Intl.DateTimeFormat(LOCALE, { ...options, year: "numeric" });
  return (at) => (new Date(at).getFullYear() === new Date().getFullYear() ? plain : withYear).format(msOf(at));
}

const clockFormat = new Intl.DateTimeFormat(LOCALE, CLOCK);
const secondFormat = new Intl.DateTimeFormat(LOCALE, { ...CLOCK, second: "2-digit" });
const zonedMoment = dated({ ...DAY, ...CLOCK, timeZoneName: "short" });
const fullFormat = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "long", hourCycle: "h23" });

export const msOf = (at: Instant): number => new Date(at).getTime();
export const day = dated(DAY);
export const clock = (at: Instant): string => clockFormat.format(msOf(at));
export const clockWithSeconds = (at: Instant): string => secondFormat.format(msOf(at));
export const moment = dated({ ...DAY, ...CLOCK });
export const fullMoment = (at: Instant): string => fullFormat.format(msOf(at));

export const period = (from: Instant, to: Instant): string => `${moment(from)} – ${zonedMoment(to)}`;

/** A length of time in at most two units: "340ms", "2.5s", "3h 10m". */
export function span(ms: number): string {
  if (ms < SECOND_MS) return `${Math.round(ms)}ms`;
  if (ms < MINUTE_MS) return `${Math.floor(ms / 100) / 10}s`;
  const [unitMs, unit, restMs, restUnit] =
    ms < HOUR_MS
      ? [MINUTE_MS, "m", SECOND_MS, "s"]
      : ms < 2 * DAY_MS
        ? [HOUR_MS, "h", MINUTE_MS, "m"]
        : [DAY_MS, "d", HOUR_MS, "h"];
  const rest = Math.floor((ms % unitMs) / restMs);
  return `${Math.floor(ms / unitMs)}${unit}${rest ? ` ${rest}${restUnit}` : ""}`;
}

export function ago(at: Instant, nowMs: number): string {
  const ageMs = nowMs - msOf(at);
  if (Math.abs(ageMs) < MINUTE_MS) return "just now";
  const [largest] = span(Math.abs(ageMs)).split(" ");
  return ageMs > 0 ? `${largest} ago` : `in ${largest}`;
}

const UTC_TIME = /(?<=^|\s)(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::[\d.]+)?(?:Z| UTC)/g;

/** The server writes times into sentences in UTC. Every other time on a screen is in the reader's zone. */
export function withLocalTimes(sentence: string): string {
  return sentence.replace(UTC_TIME, (written, date: string, time: string) => {
    const ms = msOf(`${date}T${time}Z`);
    return Number.isNaN(ms) ? written : moment(ms);
  });
}
