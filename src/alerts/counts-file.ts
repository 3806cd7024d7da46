/** Reads another tool's history from a CSV file with the columns `time`, `evaluated` and `matched`. */
import { parse } from "csv-parse/sync";
import { z } from "zod";
import { InputError, messageOf } from "../schemas/errors.js";
import { DAY_MS, floorTo, iso } from "../schemas/time.js";
import { counted } from "../text/figures.js";
import { BUCKET_MS, type Count, type RateBucket } from "./deciding/counts.js";
import { createTimeReader } from "./sheet-times.js";

const COLUMNS = ["time", "evaluated", "matched"] as const;
const MAX_DAYS = 5 * 366;

export interface CountsFile {
  buckets: RateBucket[];
  /** How long a row lasts, and when the last one ends. */
  stepMs: number;
  toMs: number;
  /** The start of each row, in order. */
  rowsMs: number[];
  warnings: string[];
}

const Records = z.array(z.object({ record: z.array(z.string()), info: z.object({ lines: z.number() }) }));

interface Row extends Record<(typeof COLUMNS)[number], string> {
  line: number;
}

function rowsOf(text: string, file: string): Row[] {
  // Excel separates with semicolons where the comma is the decimal mark, and may say so on a line of its own.
  const hint = /^sep=(.)\r?\n/i.exec(text);
  const delimiter = hint?.[1] ?? /[;\t,]/.exec(text.replace(/"[^"]*"/g, "").trimStart())?.[0] ?? ",";
  let records: z.infer<typeof Records>;
  try {
    const lenient = {
      trim: true,
      relax_column_count: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
    };
    const ends = { record_delimiter: ["\r\n", "\n", "\r"], from_line: hint ? 2 : 1 };
    records = Records.parse(parse(text, { ...lenient, ...ends, delimiter, info: true }));
  } catch (error) {
    throw new InputError(`${file} is not valid CSV: ${messageOf(error)}`);
  }
  const [header, ...body] = records;
  const names = header?.record.map((name) => name.trim().toLowerCase()) ?? [];
  const places = COLUMNS.map((name) => {
    if (names.indexOf(name) !== names.lastIndexOf(name)) throw new InputError(`${file} has two columns named ${name}.`);
    if (names.includes(name)) return names.indexOf(name);
    const found = names.length ? `has: ${names.join(", ").slice(0, 200)}` : "is empty";
    throw new InputError(
      `${file} has no column "${name}". Its first line must name time, evaluated and matched, and ${found}.`,
    );
  });
  return body.map(({ record, info }) => {
    if (record.slice(names.length).some(Boolean)) {
      throw new InputError(
        `${file}, line ${info.lines}: it has more cells than the first line. Put a number such as 1,200 in quotes.`,
      );
    }
    const [time = "", evaluated = "", matched = ""] = places.map((place) => record[place]?.trim());
    return { line: info.lines, time, evaluated, matched };
  });
}

/** Takes 1200, 1,200, 1 200 and 1200.0. Since counts are whole, 1.200 is 1200 too. */
function countIn(row: Row, column: "evaluated" | "matched"): number {
  const text = row[column];
  const isGrouped = /^[1-9]\d{0,2}([,.'\s]\d{3})+([.,]0{1,2})?$/.test(text);
  const value = Number(isGrouped ? text.replace(/[.,]0{1,2}$/, "").replace(/\D/g, "") : text.replace(/,0+$/, ""));
  if (/^\d/.test(text) && Number.isSafeInteger(value)) return value;
  throw new InputError(
    `${column} must be a whole number of sessions, and is ${text ? `"${text.slice(0, 40)}"` : "empty. Write 0 for none"}.`,
  );
}

/** A row's sessions are spread evenly over the buckets that it covers. */
function bucketsOf(counts: Count[], stepMs: number): RateBucket[] {
  const buckets: RateBucket[] = [];
  for (const [index, row] of counts.entries()) {
    const lengthMs = Math.min(stepMs, (counts[index + 1]?.startMs ?? Infinity) - row.startMs);
    const parts = Math.max(1, Math.round(lengthMs / BUCKET_MS));
    const done = { evaluated: 0, matched: 0 };
    for (let part = 1; part <= parts; part++) {
      const evaluated = Math.round((row.evaluated * part) / parts) - done.evaluated;
      if (!evaluated) continue;
      done.evaluated += evaluated;
      const matched = Math.round((row.matched * done.evaluated) / row.evaluated) - done.matched;
      done.matched += matched;
      const startMs = floorTo(row.startMs, BUCKET_MS) + (part - 1) * BUCKET_MS;
      const same = buckets.at(-1)?.startMs === startMs ? buckets.pop() : undefined;
      const sum = { evaluated: evaluated + (same?.evaluated ?? 0), matched: matched + (same?.matched ?? 0) };
      buckets.push({ startMs, ...sum, liveEvaluated: sum.evaluated, liveMatched: sum.matched });
    }
  }
  return buckets;
}

/** A low gap between rows, since many tools leave out the steps that had no traffic. */
function stepOf(rowsMs: number[]): number {
  const gaps = rowsMs
    .slice(1)
    .map((atMs, index) => atMs - (rowsMs[index] ?? 0))
    .sort((a, b) => a - b);
  return Math.max(BUCKET_MS, gaps[Math.floor(gaps.length / 10)] ?? 0);
}

/** A time with no zone of its own is taken to be in `timeZone`. */
export function parseCounts(text: string, { file, timeZone }: { file: string; timeZone: string }): CountsFile {
  const rows = rowsOf(text, file).filter((row) => row.evaluated || row.matched);
  if (!rows.length) throw new InputError(`${file} has no counts below its first line.`);
  const readTime = createTimeReader(
    rows.map((row) => row.time),
    timeZone,
  );
  const byTime = new Map<number, Count>();
  for (const row of rows) {
    try {
      const [startMs, evaluated, matched] = [readTime(row.time), countIn(row, "evaluated"), countIn(row, "matched")];
      if (matched > evaluated)
        throw new InputError(`matched (${matched}) is more than evaluated (${evaluated}), which must include it.`);
      const same = byTime.get(startMs);
      byTime.set(startMs, {
        startMs,
        evaluated: evaluated + (same?.evaluated ?? 0),
        matched: matched + (same?.matched ?? 0),
      });
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${file}, line ${row.line}: ${error.message}`) : error;
    }
  }
  const counts = [...byTime.values()].sort((a, b) => a.startMs - b.startMs);
  const rowsMs = counts.map(({ startMs }) => startMs);
  const [firstMs = 0, lastMs = 0] = [rowsMs[0], rowsMs.at(-1)];
  if (lastMs - firstMs > MAX_DAYS * DAY_MS) {
    throw new InputError(
      `${file} runs from ${iso(firstMs).slice(0, 10)} to ${iso(lastMs).slice(0, 10)}. A backtest covers five years at most.`,
    );
  }
  const stepMs = stepOf(rowsMs);
  if (stepMs > 1.5 * DAY_MS)
    throw new InputError(`The rows of ${file} are days apart. Export a row for each day, hour or five minutes.`);
  const repeats = rows.length - counts.length;
  const warnings = repeats
    ? [`${counted(repeats, "row")} had the time of an earlier one, and the counts were added up.`]
    : [];
  return { buckets: bucketsOf(counts, stepMs), stepMs, toMs: floorTo(lastMs, BUCKET_MS) + stepMs, rowsMs, warnings };
}
