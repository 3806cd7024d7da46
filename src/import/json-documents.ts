/** Splits JSON lines, a JSON list or a run of indented documents, holding one document at a time. */
import { CLOSE_LIST, endOfObject, nextItem, OPEN_LIST, OPEN_OBJECT } from "../collector/content/json-list.js";
import { MAX_REQUEST_BYTES, MIB } from "../collector/limits.js";
import { InputError } from "../schemas/errors.js";
import { type Bytes, NEWLINE } from "./bytes.js";

export interface JsonDocument {
  body: Buffer;
  line: number;
  /** Counts the lists of the file, if the document is an item of one. */
  list?: number | undefined;
}

const isBlank = (line: Buffer): boolean => nextItem(line, 0) === line.length;

function isOneObject(line: Buffer): boolean {
  const start = nextItem(line, 0);
  const end = line[start] === OPEN_OBJECT ? endOfObject(line, start) : -1;
  return end > 0 && isBlank(line.subarray(end));
}

/** The first line may be the one that is broken, so the second can show it too. */
async function hasLines(bytes: Bytes): Promise<boolean> {
  let held = await bytes.peek(MIB);
  const start = nextItem(held, 0);
  if (held[start] === OPEN_LIST) return false;
  if (held.indexOf(NEWLINE, start) < 0) held = await bytes.peek(MAX_REQUEST_BYTES);
  const end = held.indexOf(NEWLINE, start) + 1 || held.length;
  if (isOneObject(held.subarray(start, end))) return true;
  const next = nextItem(held, end);
  const opensList = /[[,:]\s*$/.test(held.toString("latin1", Math.max(start, end - 10), end));
  return !opensList && held[next] === OPEN_OBJECT && held[next - 1] === NEWLINE;
}

async function* inLines(bytes: Bytes): AsyncGenerator<JsonDocument> {
  for (let line = 1, body = await bytes.line(); body.length; line++, body = await bytes.line()) {
    if (!isBlank(body)) yield { body, line };
  }
}

function newlinesIn(bytes: Buffer): number {
  let count = 0;
  for (let at = bytes.indexOf(NEWLINE); at >= 0; at = bytes.indexOf(NEWLINE, at + 1)) count++;
  return count;
}

/** The length of the object that the bytes begin with, or -1 if they end first. */
async function lengthOfObject(bytes: Bytes): Promise<number> {
  for (let held = await bytes.peek(1); ; ) {
    const end = endOfObject(held, 0);
    if (end > 0 || held.length > MAX_REQUEST_BYTES) return end > 0 ? end : held.length;
    const more = await bytes.peek(2 * held.length);
    if (more.length === held.length) return -1;
    held = more;
  }
}

async function* inSequence(bytes: Bytes): AsyncGenerator<JsonDocument> {
  let line = 1;
  let lists = 0;
  let depth = 0;
  for (let held = await bytes.peek(1); held.length; held = await bytes.peek(1)) {
    const step = held[0] === OPEN_LIST ? 1 : depth && held[0] === CLOSE_LIST ? -1 : 0;
    depth += step;
    if (step > 0) lists++;
    const skipped = step ? 1 : nextItem(held, 0);
    const length = skipped || (held[0] === OPEN_OBJECT ? await lengthOfObject(bytes) : -1);
    if (length < 0) throw new InputError(`The JSON is cut off or malformed, from line ${line}.`);
    const body = await bytes.take(length);
    if (!skipped) yield { body, line, list: depth ? lists : undefined };
    line += newlinesIn(body);
  }
  if (depth) throw new InputError("The JSON is cut off or malformed: its list does not end.");
}

export async function* jsonDocumentsIn(bytes: Bytes): AsyncGenerator<JsonDocument> {
  yield* (await hasLines(bytes)) ? inLines(bytes) : inSequence(bytes);
}
