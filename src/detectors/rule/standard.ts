/** The functions in which the library departs from CEL's definition. Its own cannot be replaced, so ours begin with _. */
import type { Environment } from "@marcbachmann/cel-js";
import { LRUCache } from "lru-cache";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../schemas/time.js";
import { charge } from "./meter.js";

const TIMESTAMP = "google.protobuf.Timestamp";

/** CEL counts code points, where JavaScript counts an emoji as two. This gives JavaScript's index for CEL's. */
function unitsBefore(text: string, position: bigint): number {
  let [units, left] = [0, Number(position)];
  for (; left > 0 && units < text.length; left--) units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
  if (left) throw new Error(`the index ${position} is outside the text`);
  return units;
}

const positionAt = (text: string, units: number): bigint => BigInt(units < 0 ? -1 : [...text.slice(0, units)].length);

function substring(text: string, start: bigint, end?: bigint): string {
  if (end !== undefined && end < start) throw new Error("substring's end lies before its start");
  return text.slice(unitsBefore(text, start), end === undefined ? undefined : unitsBefore(text, end));
}

function split(text: string, separator: string, limit = -1n): string[] {
  const parts = separator ? text.split(separator) : [...text];
  const most = Number(limit);
  if (most < 0 || parts.length <= most) return parts;
  return most ? [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)] : [];
}

const indexOf = (text: string, part: string, from = 0n): bigint =>
  positionAt(text, text.indexOf(part, unitsBefore(text, from)));

const lastIndexOf = (text: string, part: string, from?: bigint): bigint =>
  positionAt(text, text.lastIndexOf(part, from === undefined ? undefined : unitsBefore(text, from)));

const TEXT_METHODS: [string, (text: string, ...rest: never[]) => unknown][] = [
  ["lowerAscii(): string", (text) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase())],
  ["upperAscii(): string", (text) => text.replace(/[a-z]+/g, (run) => run.toUpperCase())],
  ["substring(int): string", substring],
  ["substring(int, int): string", substring],
  ["indexOf(string): int", indexOf],
  ["indexOf(string, int): int", indexOf],
  ["lastIndexOf(string): int", lastIndexOf],
  ["lastIndexOf(string, int): int", lastIndexOf],
  ["split(string): list<string>", split],
  ["split(string, int): list<string>", split],
];

const zones = new LRUCache<string, Intl.DateTimeFormat>({
  max: 100,
  memoMethod: (timeZone) => new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" }),
});

const OFFSET = /(?:^|GMT)([+-]?)(\d\d):(\d\d)(?::\d\d)?$/;

/** A time whose UTC fields read as the clocks in the zone do. The zone is an IANA name, or an offset such as +02:00. */
function inZone(time: Date, zone: string): Date {
  const [, sign, hours = 0, minutes = 0] = OFFSET.exec(zone) ?? OFFSET.exec(zones.memo(zone).format(time)) ?? [];
  return new Date(time.getTime() + (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS);
}

const TIME_FIELDS: Record<string, (time: Date) => number> = {
  getFullYear: (time) => time.getUTCFullYear(),
  getMonth: (time) => time.getUTCMonth(),
  getDate: (time) => time.getUTCDate(),
  getDayOfMonth: (time) => time.getUTCDate() - 1,
  getDayOfWeek: (time) => time.getUTCDay(),
  getDayOfYear: (time) => Math.floor((time.getTime() - Date.UTC(time.getUTCFullYear())) / DAY_MS),
  getHours: (time) => time.getUTCHours(),
  getMinutes: (time) => time.getUTCMinutes(),
  getSeconds: (time) => time.getUTCSeconds(),
};

const TEXT_METHOD_NAMES = new Set(TEXT_METHODS.map(([signature]) => signature.split("(")[0]));

/** Without a zone the library's time fields are right, but for the day of the year, which follows the machine's zone. */
export function isReplaced(method: string, argumentCount: number): boolean {
  if (Object.hasOwn(TIME_FIELDS, method)) return argumentCount === 1 || method === "getDayOfYear";
  return TEXT_METHOD_NAMES.has(method);
}

export function declareStandardFunctions(environment: Environment): void {
  for (const [signature, method] of TEXT_METHODS) {
    environment.registerFunction(`string._${signature}`, (text: string, ...rest: never[]) =>
      method(charge(text), ...rest),
    );
  }
  for (const [name, read] of Object.entries(TIME_FIELDS)) {
    const readIn = (time: Date, zone = "+00:00"): bigint => BigInt(read(inZone(time, zone)));
    environment.registerFunction(`${TIMESTAMP}._${name}(string): int`, readIn);
    if (isReplaced(name, 0)) environment.registerFunction(`${TIMESTAMP}._${name}(): int`, readIn);
  }
  environment
    .registerFunction(`string(${TIMESTAMP}): string`, (time: Date) => time.toISOString().replace(/\.?0*Z$/, "Z"))
    .registerFunction(`int(${TIMESTAMP}): int`, (time: Date) => BigInt(Math.floor(time.getTime() / SECOND_MS)))
    .registerFunction("string(google.protobuf.Duration): string", (length: object) => `${Number(length) / SECOND_MS}s`);
}
