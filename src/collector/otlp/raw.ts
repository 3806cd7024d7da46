/** What both OTLP encodings decode to, before any convention is applied. */
import type { Json } from "../../schemas/records.js";
import { type Cuts, type JsonObject, objectOf, parsed } from "../json.js";

/** A long string stays as its UTF-8 bytes, since most are resent history that never needs decoding. */
export type Value = Json | Buffer;
export type Attributes = Map<string, Value>;

export const plain = (value: Value | undefined): Json => (Buffer.isBuffer(value) ? value.toString() : (value ?? null));
/** Conventions allow structured values, and the same as JSON inside a string. */
export const structured = (value: Value | undefined, cuts?: Cuts): Json => parsed(plain(value), cuts);
export const fieldsOf = (value: Value | undefined): JsonObject => objectOf(structured(value));

export interface RawEvent {
  name: string;
  timeMs: number;
  attributes: Attributes;
  body?: Value;
}

interface RawRecord extends Cuts {
  resource: Attributes;
  /** The name of the instrumentation that made it. */
  scope?: string;
  /** Lowercase hex, not yet checked. */
  traceId: string;
  spanId: string;
  attributes: Attributes;
}

export interface RawSpan extends RawRecord {
  parentSpanId: string;
  name: string;
  startMs: number;
  endMs: number;
  events: RawEvent[];
  hasErrorStatus: boolean;
  statusMessage: string;
}

export interface RawLog extends RawRecord, RawEvent {}

/** Yields `undefined` for a record that cannot be read. Throws when the request around the records cannot. */
export interface Decoder {
  spans(body: Buffer): Iterable<RawSpan | undefined>;
  logs(body: Buffer): Iterable<RawLog | undefined>;
}

/** To the microsecond, which a double holds exactly enough to give both encodings the same number. */
export const nanosToMs = (nanos: bigint): number => Number(nanos / 1000n) / 1000;

export const describeBytes = (length: number): string => `[${length} bytes]`;
