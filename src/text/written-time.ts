/** Times as people, exports and spreadsheets write them. */
import { InputError } from "../schemas/errors.js";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS, SECOND_MS } from "../schemas/time.js";

const CLOCK =
  /(?:T|,?\s+)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([AP]M)?\s*(?:(Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?)?(?: UTC)?$/i;
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/;
const MONTH_NAMED = /^(?:\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d\d?,? \d{4})$/i;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
/** A spreadsheet counts days from 30 December 1899. */
const SHEET_EPOCH_DAYS = 25_569;

const unreadable = (text: string): InputError =>
  new InputError(`"${text.slice(0, 60)}" is not a time. Write it as 2026-01-31 14:05, or 2026-01-31T14:05:00Z.`);

/** 31/01/2026 or 01/31/2026: one date with a day over 12 settles it for the column. */
export function isDayFirst(times: string[]): boolean | undefined {
  const parts = times.map((time) => YEAR_LAST.exec(time.replace(CLOCK, ""))).filter((match) => match !== null);
  if (parts.some(([, first, mark]) => Number(first) > 12 || mark === ".")) return true;
  return parts.some(([, , , second]) => Number(second) > 12) ? false : undefined;
}

/** Midnight of that day as if it were UTC, or NaN. */
function dayOf(date: string, dayFirst: boolean | undefined): number {
  if (MONTH_NAMED.test(date)) return Date.parse(`${date.replaceAll("-", " ")} UTC`);
  let [, year, month, day] = YEAR_FIRST.exec(date) ?? [];
  const [, first, , second, last] = YEAR_LAST.exec(date) ?? [];
  if (last) {
    if (dayFirst === undefined) {
      throw new InputError(`"${date}" is ambiguous: its day could come first or second. Save the dates as 2026-01-31.`);
    }
    [year, month, day] = [last.padStart(4, "20"), ...(dayFirst ? [second, first] : [first, second])];
  }
  const spelled = `${year}-${month?.padStart(2, "0")}-${day?.padStart(2, "0")}`;
  const dayMs = Date.parse(spelled);
  return dayMs >= 0 && iso(dayMs).startsWith(spelled) ? dayMs : Number.NaN;
}

interface ClockTime {
  localMs: number;
  /** Undefined when the text names no zone. */
  offsetMs?: number | undefined;
}

function anyClockTimeOf(text: string, dayFirst: boolean | undefined): ClockTime {
  if (/^\d{5}([.,]\d+)?$/.test(text)) {
    const seconds = ((Number(text.replace(",", ".")) - SHEET_EPOCH_DAYS) * DAY_MS) / SECOND_MS;
    return { localMs: Math.round(seconds) * SECOND_MS };
  }
  // Seconds, milliseconds, microseconds or nanoseconds since 1970.
  const digits = /^(\d{9,19})(\.\d+)?$/.exec(text)?.[1]?.length;
  if (digits) return { localMs: Number(text) / 1000 ** (Math.round(digits / 3) - 4), offsetMs: 0 };
  const [, hour = "0", minute = "0", second = "0", half, utc, sign, zoneHours, zoneMinutes = "0"] =
    CLOCK.exec(text) ?? [];
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59) throw unreadable(text);
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const intoMs =
    hours * HOUR_MS + Number(minute) * MINUTE_MS + Math.round(Number(second.replace(",", ".")) * 1e6) / 1000;
  const offsetMs = sign ? Number(`${sign}1`) * (60 * Number(zoneHours) + Number(zoneMinutes)) * MINUTE_MS : undefined;
  return {
    localMs: dayOf(text.replace(CLOCK, "").replace(WEEKDAY, ""), dayFirst) + intoMs,
    offsetMs: offsetMs ?? (utc ? 0 : undefined),
  };
}

export function clockTimeOf(text: string, dayFirst: boolean | undefined): ClockTime {
  const time = anyClockTimeOf(text, dayFirst);
  if (!(time.localMs >= 0)) throw unreadable(text);
  return time;
}

/** One time by itself, in UTC unless it names a zone. Throws `InputError`. */
export function writtenTimeMs(text: string): number {
  const { localMs, offsetMs = 0 } = clockTimeOf(text.trim(), isDayFirst([text.trim()]));
  return localMs - offsetMs;
}
