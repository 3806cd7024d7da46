/** Splits a file, whatever its encoding, into OTLP requests and the rows of other formats. */
import type { Encoding } from "../collector/collector.js";
import { isObject, type JsonObject } from "../collector/json.js";
import { MAX_REQUEST_BYTES } from "../collector/limits.js";
import { protobufDecoder } from "../collector/otlp/protobuf.js";
import { InputError, messageOf } from "../schemas/errors.js";
import type { Json } from "../schemas/records.js";
import { parseExactJson } from "../text/exact-json.js";
import { Bytes, NEWLINE } from "./bytes.js";
import { type JsonDocument, jsonDocumentsIn } from "./json-documents.js";
import { csvRowsIn, parquetRowsIn } from "./tables.js";

export interface FileRequest {
  kind: "traces" | "logs" | "metrics";
  encoding: Encoding;
  body: Buffer;
}

/** One of three things. The items after a fault may still be good. */
export interface Item {
  line?: number | undefined;
  /** Counts the lists of the file, if it is in one. */
  list?: number | undefined;
  request?: FileRequest;
  row?: JsonObject;
  fault?: string;
}

const BOM = Buffer.from("\ufeff");
const HEAD_BYTES = 4096;
/** Protobuf starts with a newline too, and its next byte may be a brace, so it takes a whole key to tell. */
const JSON_START = /^\s*(?:\[\s*){0,2}(?:\{\s*(?:"[ !#-\xff]+"\s*:|\})|\]\s*$)/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they tell protobuf from text
const BINARY = /[\x00-\x08\x0e-\x1a]/;
const CSV_HEADER = /^\s*[^\n{},;\t]*([,;\t])[^\n{}]*(?:\n|$)/;
const OTLP_KEY = /^resource_?(spans|logs|metrics)$/i;

function jsonRequest(key: string | undefined, body: Buffer): FileRequest | undefined {
  const signal = OTLP_KEY.exec(key ?? "")?.[1]?.toLowerCase();
  return signal
    ? { kind: signal === "logs" || signal === "metrics" ? signal : "traces", encoding: "json", body }
    : undefined;
}

/** The three signals share their envelope, so only a record tells them apart. */
function protobufRequest(body: Buffer): FileRequest {
  const has = <Raw>(records: Iterable<Raw | undefined>, test: (record: Raw) => boolean): boolean => {
    for (const record of records) if (record && test(record)) return true;
    return false;
  };
  try {
    const isTraces = has(
      protobufDecoder.spans(body),
      (span) => span.traceId.length === 32 && span.spanId.length === 16,
    );
    const isLogs = !isTraces && has(protobufDecoder.logs(body), (log) => log.timeMs > 0 || log.body !== undefined);
    return { kind: isLogs ? "logs" : "traces", encoding: "protobuf", body };
  } catch {
    throw new InputError("This is not a whole OTLP request in protobuf, and not JSON, CSV or Parquet.");
  }
}

function itemOf({ body, line }: JsonDocument): Item {
  // The server parses a request, so it need not be parsed here.
  const request = jsonRequest(/^\s*\{\s*"(\w+)"/.exec(body.toString("latin1", 0, 200))?.[1], body);
  if (request) return { line, request };
  let value: Json;
  try {
    value = parseExactJson(body.toString());
  } catch (error) {
    return { line, fault: `This is not valid JSON: ${messageOf(error)}` };
  }
  if (Array.isArray(value)) return { line, row: { messages: value } };
  if (!isObject(value)) return { line, fault: "This is not a JSON object." };
  const keys = Object.keys(value);
  const late = jsonRequest(keys.length ? keys.find((key) => OTLP_KEY.test(key)) : "resourceSpans", body);
  return late ? { line, request: late } : { line, row: value };
}

async function* readJson(bytes: Bytes): AsyncGenerator<Item> {
  for await (const document of jsonDocumentsIn(bytes)) yield { ...itemOf(document), list: document.list };
}

/** The Collector's file exporter, with `format: proto`, writes each request's length before it. */
async function* readFramed(bytes: Bytes): AsyncGenerator<Item> {
  for (let prefix = await bytes.take(4); prefix.length; prefix = await bytes.take(4)) {
    const length = prefix.length === 4 ? prefix.readUInt32BE() : 1;
    const body = await bytes.take(Math.min(length, MAX_REQUEST_BYTES + 1));
    if (body.length < length) throw new InputError("The last request is cut off.");
    yield { request: protobufRequest(body) };
  }
}

/** `path` is that of a plain file with the same bytes, if there is one. */
export async function* itemsIn(chunks: AsyncIterable<Buffer>, path?: string): AsyncGenerator<Item> {
  const bytes = new Bytes(chunks[Symbol.asyncIterator]());
  if ((await bytes.peek(BOM.length)).subarray(0, BOM.length).equals(BOM)) await bytes.take(BOM.length);
  const head = await bytes.peek(HEAD_BYTES);
  const text = head.toString("latin1", 0, HEAD_BYTES);
  if (head.length < HEAD_BYTES && !text.trim()) throw new InputError("The file is empty.");
  if (/^(?:\xff\xfe|\xfe\xff)/.test(text)) throw new InputError("The file is UTF-16. Save it as UTF-8.");
  if (text.startsWith("\x1f\x8b")) throw new InputError("This is gzip. Unpack it, or end the file's name in .gz.");
  const isText = !BINARY.test(text);
  const delimiter = isText && !/\n\{"/.test(text) ? CSV_HEADER.exec(text)?.[1] : undefined;
  if (text.startsWith("PAR1")) yield* parquetRowsIn(path);
  else if (JSON_START.test(text) || (isText && /(?:^|\n)\{/.test(text) && !delimiter)) yield* readJson(bytes);
  else if (delimiter) yield* csvRowsIn(bytes, delimiter);
  else if ((head[0] ?? 0) < 4 && head[4] === NEWLINE) yield* readFramed(bytes);
  else yield { request: protobufRequest(await bytes.rest()) };
}
