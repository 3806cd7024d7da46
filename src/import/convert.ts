/** Turns the items of a file into OTLP requests of a modest size. */
import { isObject, type JsonObject } from "../collector/json.js";
import { MIB } from "../collector/limits.js";
import { InputError } from "../schemas/errors.js";
import { foldedRow } from "./fields.js";
import type { Item } from "./files.js";
import { chat } from "./formats/chat.js";
import { isSavedMessage } from "./formats/chat-messages.js";
import type { Format, FormatName, ImportOptions, Reader } from "./formats/format.js";
import { langfuse } from "./formats/langfuse.js";
import { langSmith } from "./formats/langsmith.js";
import { phoenix } from "./formats/phoenix.js";
import { MessageRows } from "./message-rows.js";
import { logJson, requestJson, spanJson } from "./otlp.js";

/** A trace of Langfuse's has messages too, but only as its input or output. */
const isTranscript = (row: JsonObject): boolean =>
  "messages" in row || chat.fits({ ...row, input: null, output: null });
/** The first that fits wins. A transcript may have an id, a timestamp and tags, as a trace of Langfuse's does. */
const FORMATS: Format[] = [langSmith, phoenix, { ...chat, fits: isTranscript }, langfuse, chat];
/** The keys under which an API's reply holds its rows. */
const ENVELOPES = ["data", "runs", "spans", "traces", "conversations", "sessions", "results", "items"];
const REQUEST_CHARS = MIB;

const UNKNOWN =
  'This is not an OTLP request, a transcript with "messages", or an export of Langfuse, LangSmith or Phoenix. ' +
  "If it is, say so with --format, or name its messages with --messages.";

/** What the conversion of one or more files has seen. */
export interface Tally {
  /** Rows, by their format. */
  rows: Partial<Record<FormatName, number>>;
  earliestMs: number;
  warn(warning: string): void;
}

function fitting(row: JsonObject): Format | undefined {
  const given = foldedRow(row);
  return FORMATS.find(({ fits }) => fits(given));
}

function rowsIn(row: JsonObject): JsonObject[] {
  const list = ENVELOPES.map((key) => row[key]).find(Array.isArray);
  return list?.every(isObject) && !fitting(row) ? list : [row];
}

export async function* converted(
  items: AsyncIterable<Item>,
  options: ImportOptions,
  tally: Tally,
): AsyncGenerator<Item> {
  const chosen = options.format ?? (options.messages ? "chat" : undefined);
  const resource = { "service.name": options.service, "deployment.environment.name": options.environment };
  const readers = new Map<FormatName, Reader>();
  const held = { traces: [] as string[], logs: [] as string[], chars: 0 };

  function* release(): Generator<Item> {
    for (const kind of ["traces", "logs"] as const) {
      const records = held[kind].splice(0);
      if (records.length)
        yield { request: { kind, encoding: "json", body: Buffer.from(requestJson(kind, records, resource)) } };
    }
    held.chars = 0;
  }

  function* convert(row: JsonObject): Generator<Item> {
    const format = chosen ? FORMATS.find(({ name }) => name === chosen) : fitting(row);
    if (!format)
      throw new InputError(
        chosen ? 'This is not an OTLP request: it has no "resourceSpans" or "resourceLogs".' : UNKNOWN,
      );
    const read = readers.get(format.name) ?? format.reader(options, tally.warn);
    readers.set(format.name, read);
    for (const record of read(row)) {
      const isSpan = "startMs" in record;
      const text = isSpan ? spanJson(record) : logJson(record);
      if (isSpan) tally.earliestMs = Math.min(tally.earliestMs, record.startMs);
      held[isSpan ? "traces" : "logs"].push(text);
      held.chars += text.length;
      if (held.chars > REQUEST_CHARS) yield* release();
    }
    tally.rows[format.name] = (tally.rows[format.name] ?? 0) + 1;
  }

  const messageRows = new MessageRows(options, tally.warn);
  const gatheredLists = new Set<number | undefined>();
  /** In a list of messages, a call or a result may have no role. */
  function isMessageRow(row: JsonObject, { list }: Item): boolean {
    if (options.messages || (chosen ?? "chat") !== "chat" || (fitting(row) ?? langfuse) !== langfuse) return false;
    const is = gatheredLists.has(list) || isSavedMessage(row);
    if (is && list) gatheredLists.add(list);
    return is;
  }

  function* take(item: Item): Generator<Item> {
    if (!item.row) yield item;
    for (const [index, row] of (item.row ? rowsIn(item.row) : []).entries()) {
      try {
        if (isMessageRow(row, item)) for (const whole of messageRows.add(row, item)) yield* take(whole);
        else yield* convert(row);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        yield { line: item.line, fault: (row === item.row ? "" : `item ${index + 1}: `) + error.message };
      }
    }
  }

  function* finish(): Generator<Item> {
    for (const whole of messageRows.release()) yield* take(whole);
    yield* release();
  }

  try {
    for await (const item of items) yield* take(item);
  } catch (error) {
    // What came before the place where a file breaks is still good.
    yield* finish();
    throw error;
  }
  yield* finish();
}
