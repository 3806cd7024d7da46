/**
 * Reads OTLP's protobuf encoding one record at a time. The numbers are the field tags (number << 3 | wire type) of
 * opentelemetry-proto. A generated decoder would turn every string into text, and fail a request for one bad span.
 */
import protobuf from "protobufjs/minimal.js";
import { InputError, messageOf } from "../../schemas/errors.js";
import type { Json } from "../../schemas/records.js";
import type { Cuts } from "../json.js";
import { CUT_MARK, MAX_DEPTH, MAX_VALUES_PER_RECORD } from "../limits.js";
import {
  type Attributes,
  type Decoder,
  describeBytes,
  nanosToMs,
  plain,
  type RawEvent,
  type RawLog,
  type RawSpan,
  type Value,
} from "./raw.js";

const LONG_STRING_BYTES = 200;
const STATUS_ERROR = 2;

class Cursor implements Cuts {
  cut = false;
  values = 0;
  readonly reader: protobuf.Reader;

  constructor(readonly bytes: Buffer) {
    this.reader = protobuf.Reader.create(bytes);
  }

  /** Reads a length, and gives the position at which that field ends. */
  open(limit: number): number {
    const length = this.reader.uint32();
    const end = this.reader.pos + length;
    if (end > limit) throw new RangeError("a field runs past its end");
    return end;
  }

  text(limit: number, encoding: "utf8" | "hex" = "utf8"): string {
    const end = this.open(limit);
    const text = this.bytes.toString(encoding, this.reader.pos, end);
    this.reader.pos = end;
    return text;
  }

  timeMs(): number {
    const nanos = this.bytes.readBigUInt64LE(this.reader.pos);
    this.reader.pos += 8;
    return nanosToMs(nanos);
  }

  skip(tag: number): void {
    if (tag < 8) throw new RangeError("a field has number 0");
    this.reader.skipType(tag & 7);
  }

  /** Counts a value. Past the limit it skips to `end`, and the caller leaves the value out. */
  admit(end: number): boolean {
    if (++this.values <= MAX_VALUES_PER_RECORD) return true;
    this.cut = true;
    this.reader.pos = end;
    return false;
  }

  /** Stops at each nested message with this tag, and gives its end. */
  *each(wanted: number, start: number, end: number): Generator<number> {
    this.reader.pos = start;
    while (this.reader.pos < end) {
      const tag = this.reader.uint32();
      if (tag !== wanted) {
        this.skip(tag);
        continue;
      }
      const fieldEnd = this.open(end);
      yield fieldEnd;
      this.reader.pos = fieldEnd;
    }
  }
}

function readString(cursor: Cursor, limit: number): Value {
  const end = cursor.open(limit);
  const start = cursor.reader.pos;
  cursor.reader.pos = end;
  return end - start < LONG_STRING_BYTES
    ? cursor.bytes.toString("utf8", start, end)
    : cursor.bytes.subarray(start, end);
}

function readNested(cursor: Cursor, limit: number, depth: number, isList: boolean): Json {
  const end = cursor.open(limit);
  if (depth >= MAX_DEPTH) {
    cursor.cut = true;
    cursor.reader.pos = end;
    return CUT_MARK;
  }
  const items: Json[] = [];
  const fields: Attributes = new Map();
  for (const itemEnd of cursor.each(0x0a, cursor.reader.pos, end)) {
    if (!isList) readAttribute(cursor, itemEnd, fields, depth + 1);
    else if (cursor.admit(itemEnd)) items.push(plain(readValue(cursor, itemEnd, depth + 1)));
  }
  return isList ? items : Object.fromEntries([...fields].map(([key, value]) => [key, plain(value)]));
}

function readValue(cursor: Cursor, end: number, depth: number): Value {
  const { reader } = cursor;
  let value: Value = null;
  while (reader.pos < end) {
    const tag = reader.uint32();
    if (tag === 0x0a) value = readString(cursor, end);
    else if (tag === 0x10) value = reader.bool();
    else if (tag === 0x18) {
      const { low, high } = reader.int64();
      const number = high * 2 ** 32 + (low >>> 0);
      value = Number.isSafeInteger(number) ? number : String((BigInt(high) << 32n) + BigInt(low >>> 0));
    } else if (tag === 0x21) {
      const number = reader.double();
      value = Number.isFinite(number) ? number : null;
    } else if (tag === 0x2a || tag === 0x32) value = readNested(cursor, end, depth, tag === 0x2a);
    else if (tag === 0x3a) value = describeBytes(reader.bytes().length);
    else cursor.skip(tag);
  }
  return value;
}

function readAttribute(cursor: Cursor, end: number, into: Attributes, depth = 0): void {
  if (!cursor.admit(end)) return;
  let key = "";
  let value: Value = null;
  while (cursor.reader.pos < end) {
    const tag = cursor.reader.uint32();
    if (tag === 0x0a) key = cursor.text(end);
    else if (tag === 0x12) value = readValue(cursor, cursor.open(end), depth);
    else cursor.skip(tag);
  }
  into.set(key, value);
}

function readEvent(cursor: Cursor, end: number, into: RawEvent[]): void {
  if (!cursor.admit(end)) return;
  const event: RawEvent = { name: "", timeMs: 0, attributes: new Map() };
  while (cursor.reader.pos < end) {
    const tag = cursor.reader.uint32();
    if (tag === 0x09) event.timeMs = cursor.timeMs();
    else if (tag === 0x12) event.name = cursor.text(end);
    else if (tag === 0x1a) readAttribute(cursor, cursor.open(end), event.attributes);
    else cursor.skip(tag);
  }
  into.push(event);
}

function readStatus(cursor: Cursor, end: number, span: RawSpan): void {
  while (cursor.reader.pos < end) {
    const tag = cursor.reader.uint32();
    if (tag === 0x12) span.statusMessage = cursor.text(end);
    else if (tag === 0x18) span.hasErrorStatus = cursor.reader.uint32() === STATUS_ERROR;
    else cursor.skip(tag);
  }
}

function readSpan(cursor: Cursor, end: number, resource: Attributes): RawSpan {
  const span: RawSpan = {
    resource,
    traceId: "",
    spanId: "",
    parentSpanId: "",
    name: "",
    startMs: 0,
    endMs: 0,
    attributes: new Map(),
    events: [],
    hasErrorStatus: false,
    statusMessage: "",
    cut: false,
  };
  while (cursor.reader.pos < end) {
    const tag = cursor.reader.uint32();
    if (tag === 0x4a) readAttribute(cursor, cursor.open(end), span.attributes);
    else if (tag === 0x0a) span.traceId = cursor.text(end, "hex");
    else if (tag === 0x12) span.spanId = cursor.text(end, "hex");
    else if (tag === 0x22) span.parentSpanId = cursor.text(end, "hex");
    else if (tag === 0x2a) span.name = cursor.text(end);
    else if (tag === 0x39) span.startMs = cursor.timeMs();
    else if (tag === 0x41) span.endMs = cursor.timeMs();
    else if (tag === 0x5a) readEvent(cursor, cursor.open(end), span.events);
    else if (tag === 0x7a) readStatus(cursor, cursor.open(end), span);
    // The counts of attributes and events that the SDK dropped.
    else if (tag === 0x50 || tag === 0x60) span.cut = cursor.reader.uint32() > 0 || span.cut;
    else cursor.skip(tag);
  }
  return span;
}

function readLog(cursor: Cursor, end: number, resource: Attributes): RawLog {
  const log: RawLog = { resource, traceId: "", spanId: "", name: "", timeMs: 0, attributes: new Map(), cut: false };
  let observedMs = 0;
  while (cursor.reader.pos < end) {
    const tag = cursor.reader.uint32();
    if (tag === 0x32) readAttribute(cursor, cursor.open(end), log.attributes);
    else if (tag === 0x09) log.timeMs = cursor.timeMs();
    else if (tag === 0x59) observedMs = cursor.timeMs();
    else if (tag === 0x2a) log.body = readValue(cursor, cursor.open(end), 0);
    else if (tag === 0x38) log.cut = cursor.reader.uint32() > 0;
    else if (tag === 0x4a) log.traceId = cursor.text(end, "hex");
    else if (tag === 0x52) log.spanId = cursor.text(end, "hex");
    else if (tag === 0x62) log.name = cursor.text(end);
    else cursor.skip(tag);
  }
  log.timeMs ||= observedMs;
  return log;
}

type Read<Raw> = (cursor: Cursor, end: number, resource: Attributes) => Raw;

function readOne<Raw extends Cuts>(
  cursor: Cursor,
  end: number,
  resource: Attributes,
  read: Read<Raw>,
): Raw | undefined {
  cursor.cut = false;
  cursor.values = 0;
  try {
    const record = read(cursor, end, resource);
    record.cut ||= cursor.cut;
    return cursor.reader.pos === end ? record : undefined;
  } catch {
    return undefined;
  }
}

function readScopeName(cursor: Cursor, limit: number): string {
  const { reader, bytes } = cursor;
  for (const scopeEnd of cursor.each(0x0a, reader.pos, limit)) {
    for (const end of cursor.each(0x0a, reader.pos, scopeEnd)) return bytes.toString("utf8", reader.pos, end);
  }
  return "";
}

/** Traces and logs have the same envelope: resources, then scopes, then records. */
function* readRecords<Raw extends RawSpan | RawLog>(body: Buffer, read: Read<Raw>): Generator<Raw | undefined> {
  const cursor = new Cursor(body);
  const { reader } = cursor;
  try {
    for (const groupEnd of cursor.each(0x0a, 0, body.length)) {
      const groupStart = reader.pos;
      const resource: Attributes = new Map();
      cursor.values = 0;
      for (const resourceEnd of cursor.each(0x0a, groupStart, groupEnd)) {
        for (const end of cursor.each(0x0a, reader.pos, resourceEnd)) readAttribute(cursor, end, resource);
      }
      for (const scopeEnd of cursor.each(0x12, groupStart, groupEnd)) {
        const scopeStart = reader.pos;
        const scope = readScopeName(cursor, scopeEnd);
        for (const end of cursor.each(0x12, scopeStart, scopeEnd)) {
          const record = readOne(cursor, end, resource, read);
          if (record) record.scope = scope;
          yield record;
        }
      }
    }
  } catch (error) {
    throw new InputError(
      `The body is not OTLP protobuf (${messageOf(error)}). Check Content-Type and Content-Encoding.`,
    );
  }
}

export const protobufDecoder: Decoder = {
  spans: (body) => readRecords(body, readSpan),
  logs: (body) => readRecords(body, readLog),
};
