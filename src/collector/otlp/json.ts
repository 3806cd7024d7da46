/** Reads OTLP's JSON encoding. Unknown fields are ignored, as the specification asks. */
import { InputError, messageOf } from "../../schemas/errors.js";
import type { Json } from "../../schemas/records.js";
import {
  type Cuts,
  hasTooManyValues,
  isObject,
  type JsonObject,
  listOf,
  numberOf,
  objectOf,
  stringOf,
} from "../json.js";
import { CUT_MARK, MAX_DEPTH, MAX_JSON_VALUES, MAX_VALUES_PER_RECORD, TooLargeError } from "../limits.js";
import { type Attributes, type Decoder, describeBytes, nanosToMs, type RawLog, type RawSpan } from "./raw.js";

interface Budget extends Cuts {
  values: number;
}

function admitted(list: Json | undefined, budget: Budget): Json[] {
  const items = listOf(list);
  const room = MAX_VALUES_PER_RECORD - budget.values;
  budget.values += Math.min(room, items.length);
  if (items.length <= room) return items;
  budget.cut = true;
  return items.slice(0, room);
}

function readValue(any: Json | undefined, budget: Budget, depth: number): Json {
  const { stringValue, boolValue, intValue, doubleValue, arrayValue, kvlistValue, bytesValue } = objectOf(any);
  if (typeof stringValue === "string") return stringValue;
  if (typeof boolValue === "boolean") return boolValue;
  if (typeof bytesValue === "string") return describeBytes(Buffer.byteLength(bytesValue, "base64"));
  if (typeof intValue === "string" && !Number.isSafeInteger(Number(intValue))) return intValue;
  if (!arrayValue && !kvlistValue) return numberOf(intValue ?? doubleValue) ?? null;
  if (depth >= MAX_DEPTH) {
    budget.cut = true;
    return CUT_MARK;
  }
  if (arrayValue)
    return admitted(objectOf(arrayValue).values, budget).map((item) => readValue(item, budget, depth + 1));
  return Object.fromEntries(readAttributes(objectOf(kvlistValue).values, budget, depth + 1));
}

function readAttributes(list: Json | undefined, budget: Budget, depth = 0): Map<string, Json> {
  const attributes = new Map<string, Json>();
  for (const item of admitted(list, budget)) {
    const { key, value } = objectOf(item);
    attributes.set(stringOf(key) ?? "", readValue(value, budget, depth));
  }
  return attributes;
}

/** Protobuf's own JSON mapping, which Python's `MessageToJson` follows, writes base64 where OTLP asks for hex. */
function readId(id: Json | undefined): string {
  const text = stringOf(id) ?? "";
  return (text.endsWith("=") ? Buffer.from(text, "base64").toString("hex") : text).toLowerCase();
}

/** NaN when it is no time. */
function readTime(nanos: Json | undefined): number {
  if (nanos === undefined || nanos === null) return 0;
  if (typeof nanos === "string" && /^\d{1,20}$/.test(nanos)) return nanosToMs(BigInt(nanos));
  return typeof nanos === "number" && nanos >= 0 && nanos < 2 ** 64 ? Math.round(nanos / 1000) / 1000 : Number.NaN;
}

function readSpan(span: JsonObject, resource: Attributes, budget: Budget): RawSpan | undefined {
  const { code, message } = objectOf(span.status);
  const startMs = readTime(span.startTimeUnixNano);
  const endMs = readTime(span.endTimeUnixNano);
  if (Number.isNaN(startMs + endMs)) return undefined;
  return {
    resource,
    traceId: readId(span.traceId),
    spanId: readId(span.spanId),
    parentSpanId: readId(span.parentSpanId),
    name: stringOf(span.name) ?? "",
    startMs,
    endMs,
    attributes: readAttributes(span.attributes, budget),
    events: admitted(span.events, budget).map((item) => {
      const { name, timeUnixNano, attributes } = objectOf(item);
      const timeMs = readTime(timeUnixNano) || 0;
      return { name: stringOf(name) ?? "", timeMs, attributes: readAttributes(attributes, budget) };
    }),
    hasErrorStatus: numberOf(code) === 2 || code === "STATUS_CODE_ERROR",
    statusMessage: stringOf(message) ?? "",
    cut: budget.cut || Boolean(numberOf(span.droppedAttributesCount) || numberOf(span.droppedEventsCount)),
  };
}

function readLog(log: JsonObject, resource: Attributes, budget: Budget): RawLog {
  return {
    resource,
    traceId: readId(log.traceId),
    spanId: readId(log.spanId),
    name: stringOf(log.eventName) ?? "",
    timeMs: readTime(log.timeUnixNano) || readTime(log.observedTimeUnixNano) || 0,
    attributes: readAttributes(log.attributes, budget),
    body: readValue(log.body, budget, 0),
    cut: budget.cut || Boolean(numberOf(log.droppedAttributesCount)),
  };
}

function parseRequest(body: Buffer): Json {
  const text = new TextDecoder().decode(body);
  if (hasTooManyValues(text, MAX_JSON_VALUES)) throw new TooLargeError(`${MAX_JSON_VALUES} JSON values`);
  try {
    return JSON.parse(text || "{}");
  } catch (error) {
    if (!/^\s*\{/.test(text)) throw new InputError("The body is not JSON. Check Content-Type and Content-Encoding.");
    // The rest of the parser's message quotes the body, which is not redacted yet.
    throw new InputError(`The request is not valid JSON${/ at position \d+/.exec(messageOf(error))?.[0] ?? ""}.`);
  }
}

function listIn(parent: Json, key: string): Json[] {
  const list = isObject(parent) ? (parent[key] ?? []) : undefined;
  if (!Array.isArray(list)) throw new InputError(`The body is not OTLP JSON: expected an object with a list "${key}".`);
  return list;
}

type Envelope = readonly [resources: string, scopes: string, records: string];
const TRACES: Envelope = ["resourceSpans", "scopeSpans", "spans"];
const LOGS: Envelope = ["resourceLogs", "scopeLogs", "logRecords"];

function* readRecords<Raw extends RawSpan | RawLog>(
  body: Buffer,
  [resources, scopes, records]: Envelope,
  read: (record: JsonObject, resource: Attributes, budget: Budget) => Raw | undefined,
): Generator<Raw | undefined> {
  const request = parseRequest(body);
  // Ignoring this as an unknown field would answer 200 and lose everything.
  const misplaced = Object.keys(objectOf(request)).find((key) => /^resource_?(spans|logs)$/i.test(key));
  if (misplaced && objectOf(request)[resources] === undefined) {
    throw new InputError(`The body holds "${misplaced}", but this endpoint takes "${resources}".`);
  }
  for (const group of listIn(request, resources)) {
    const resource = readAttributes(objectOf(objectOf(group).resource).attributes, { values: 0, cut: false });
    for (const scope of listIn(group, scopes)) {
      const name = stringOf(objectOf(objectOf(scope).scope).name) ?? "";
      for (const item of listIn(scope, records)) {
        const record = isObject(item) ? read(item, resource, { values: 0, cut: false }) : undefined;
        if (record) record.scope = name;
        yield record;
      }
    }
  }
}

export const jsonDecoder: Decoder = {
  spans: (body) => readRecords(body, TRACES, readSpan),
  logs: (body) => readRecords(body, LOGS, readLog),
};
