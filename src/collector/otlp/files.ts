/** Splits a file into OTLP requests, holding one at a time. */
import { InputError } from "../../schemas/errors.js";
import type { Encoding } from "../collector.js";
import { endOfObject, nextItem, OPEN_LIST, OPEN_OBJECT } from "../content/json-list.js";
import { MAX_REQUEST_BYTES, MIB } from "../limits.js";
import { protobufDecoder } from "./protobuf.js";

type Kind = "traces" | "logs" | "metrics";

export interface FileRequest {
  kind: Kind;
  encoding: Encoding;
  body: Buffer;
  /** In a file of JSON lines. */
  line?: number;
  /** Why it must not be sent. The requests after it may still be good. */
  fault?: string;
}

const NEWLINE = 0x0a;
const BOM = Buffer.from("\ufeff");
const HEAD_BYTES = 4096;
/** Protobuf starts with a newline too, and its next byte may be a brace, so it takes a whole key to tell. */
const JSON_START = /^\s*(?:\[\s*)?\{\s*(?:"\w+"\s*:|\})/;

const tooLarge = (): InputError =>
  new InputError(`A request is over ${MAX_REQUEST_BYTES / MIB} MiB. Split it, such as into JSON lines.`);

/** A stream's bytes, taken in pieces of the reader's choosing. */
class Bytes {
  #held: Buffer = Buffer.alloc(0);

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  /** What is held once that is `length` bytes, or has the byte `until`, or the stream has ended. */
  async peek(length: number, until?: number): Promise<Buffer> {
    const pieces = [this.#held];
    let total = this.#held.length;
    while (total < length && !(until !== undefined && pieces.at(-1)?.includes(until))) {
      const { value, done } = await this.chunks.next();
      if (done) break;
      pieces.push(value);
      total += value.length;
    }
    if (pieces.length > 1) this.#held = Buffer.concat(pieces);
    return this.#held;
  }

  async take(length: number): Promise<Buffer> {
    const piece = (await this.peek(length)).subarray(0, length);
    if (piece.length > MAX_REQUEST_BYTES) throw tooLarge();
    this.#held = this.#held.subarray(piece.length);
    return piece;
  }

  rest(): Promise<Buffer> {
    return this.take(MAX_REQUEST_BYTES + 1);
  }

  /** With its newline. Empty at the end. */
  async line(): Promise<Buffer> {
    const held = await this.peek(MAX_REQUEST_BYTES + 1, NEWLINE);
    return this.take(held.indexOf(NEWLINE) + 1 || held.length);
  }
}

function jsonRequest(body: Buffer, line?: number): FileRequest {
  const signal = /"resource_?(spans|logs|metrics)"/i.exec(body.toString("latin1"))?.[1]?.toLowerCase();
  // The server would ignore unknown fields, and answer that all is well.
  const isForeign = !signal && !/^\s*\{\s*\}\s*$/.test(body.toString("latin1"));
  const fault = isForeign ? 'This is not an OTLP request: it has no "resourceSpans" or "resourceLogs".' : undefined;
  return { kind: signal === "logs" || signal === "metrics" ? signal : "traces", encoding: "json", body, line, fault };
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
    throw new InputError("This is not a whole OTLP request, in JSON or in protobuf.");
  }
}

/** Indented requests, one after another or in a list. */
function* splitDocuments(text: Buffer): Generator<FileRequest> {
  let at = nextItem(text, 0);
  const isList = text[at] === OPEN_LIST;
  if (isList) at = nextItem(text, at + 1);
  for (let end = at; text[at] === OPEN_OBJECT; at = nextItem(text, end)) {
    end = endOfObject(text, at);
    if (end < 0) break;
    yield jsonRequest(text.subarray(at, end));
  }
  if (text.toString("latin1", at).trim() !== (isList ? "]" : ""))
    throw new InputError("The JSON is cut off or malformed.");
}

const isBlank = (line: Buffer): boolean => nextItem(line, 0) === line.length;

async function* readJson(bytes: Bytes): AsyncGenerator<FileRequest> {
  let isFirst = true;
  for (let number = 1, line = await bytes.line(); line.length; number++, line = await bytes.line()) {
    if (isBlank(line)) continue;
    const start = nextItem(line, 0);
    const end = isFirst && line[start] === OPEN_OBJECT ? endOfObject(line, start) : -1;
    if (isFirst && (end < 0 || !isBlank(line.subarray(end)))) {
      yield* splitDocuments(Buffer.concat([line, await bytes.rest()]));
      return;
    }
    isFirst = false;
    yield jsonRequest(line, number);
  }
}

/** The Collector's file exporter, with `format: proto`, writes each request's length before it. */
async function* readFramed(bytes: Bytes): AsyncGenerator<FileRequest> {
  for (let prefix = await bytes.take(4); prefix.length; prefix = await bytes.take(4)) {
    const length = prefix.length === 4 ? prefix.readUInt32BE() : 1;
    const body = await bytes.take(Math.min(length, MAX_REQUEST_BYTES + 1));
    if (body.length < length) throw new InputError("The last request is cut off.");
    yield protobufRequest(body);
  }
}

export async function* requestsIn(chunks: AsyncIterable<Buffer>): AsyncGenerator<FileRequest> {
  const bytes = new Bytes(chunks[Symbol.asyncIterator]());
  if ((await bytes.peek(BOM.length)).subarray(0, BOM.length).equals(BOM)) await bytes.take(BOM.length);
  const head = await bytes.peek(HEAD_BYTES);
  const text = head.toString("latin1", 0, HEAD_BYTES);
  if (head.length < HEAD_BYTES && isBlank(head)) throw new InputError("The file is empty.");
  if (/^(?:\xff\xfe|\xfe\xff)/.test(text)) throw new InputError("The file is UTF-16. Save it as UTF-8.");
  if (text.startsWith("\x1f\x8b")) throw new InputError("This is gzip. Unpack it, or end the file's name in .gz.");
  if (JSON_START.test(text)) yield* readJson(bytes);
  else if ((head[0] ?? 0) < 4 && head[4] === NEWLINE) yield* readFramed(bytes);
  else yield protobufRequest(await bytes.rest());
}
