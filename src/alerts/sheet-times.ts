/** Times as exports and spreadsheets write them. */
import { InputError } from "../schemas/errors.js";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { momentsAt } from "./deciding/local-time.js";

const CLOCK =
  /(?:T|,?\s+)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([AP]M)?\s*(?:(Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?)?(?: UTC)?$/i;
const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/;
const MONTH_NAMED = /^(?:\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9} \d\d?, \d{4})$/i;
/** A spreadsheet counts days from 30 December 1899. */
const SHEET_EPOCH_DAYS = 25_569;

const unreadable = (text: string): InputError =>
  new InputError(`"${text.slice(0, 60)}" is not a time. Write it as 2026-01-31 14:05, or 2026-01-31T14:05:00Z.`);

/** 31/01/2026 or 01/31/2026: one date with a day over 12 settles it for the column. */
function isDayFirst(dates: string[]): boolean | undefined {
  const parts = dates.map((date) => YEAR_LAST.exec(date)).filter((match) => match !== null);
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

/** `offsetMs` is undefined when the text names no zone. */
function clockTimeOf(text: string, dayFirst: boolean | undefined): { localMs: number; offsetMs?: number | undefined } {
  if (/^\d{5}([.,]\d+)?$/.test(text)) {
    const seconds = ((Number(text.replace(",", ".")) - SHEET_EPOCH_DAYS) * DAY_MS) / SECOND_MS;
    return { localMs: Math.round(seconds) * SECOND_MS };
  }
  if (/^\d{9,10}(\.\d+)?$/.test(text)) return { localMs: Math.floor(Number(text) * SECOND_MS), offsetMs: 0 };
  if (/^\d{12,13}$/.test(text)) return { localMs: Number(text), offsetMs: 0 };
  const [, hour = "0", minute = "0", second = "0", half, utc, sign, zoneHours, zoneMinutes = "0"] =
    CLOCK.exec(text) ?? [];
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59) throw unreadable(text);
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const intoMs =
    hours * HOUR_MS + Number(minute) * MINUTE_MS + Math.floor(Number(second.replace(",", ".")) * SECOND_MS);
  const offsetMs = sign ? Number(`${sign}1`) * (60 * Number(zoneHours) + Number(zoneMinutes)) * MINUTE_MS : undefined;
  return { localMs: dayOf(text.replace(CLOCK, ""), dayFirst) + intoMs, offsetMs: offsetMs ?? (utc ? 0 : undefined) };
}

/** Reads the times of one column, which must be asked for in their order. */
export function createTimeReader(column: string[], timeZone: string): (text: string) => number {
  const dayFirst = isDayFirst(column.map((text) => text.replace(CLOCK, "")));
  const repeated = new Set<number>();
  return (text) => {
    const { localMs, offsetMs } = clockTimeOf(text, dayFirst);
    if (!(localMs >= 0)) throw unreadable(text);
    if (offsetMs !== undefined) return localMs - offsetMs;
    const [first, second] = momentsAt(localMs, timeZone);
    if (first === undefined) {
      throw new InputError(`the clocks of ${timeZone} skip "${text}". If the file's times are UTC, end each with Z.`);
    }
    if (second === undefined) return first;
    // In the hour that the clocks go through twice, a time's second row is the later one.
    const isSecond = repeated.has(localMs);
    repeated.add(localMs);
    return isSecond ? second : first;
  };
}
