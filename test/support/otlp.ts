/** Builds small OTLP requests. Protobuf comes from the schema, by a route that shares no code with the collector's. */
import protobuf from "protobufjs";

type Attributes = Record<string, unknown>;

export const START_MS = Date.UTC(2026, 0, 1);
export const traceIdOf = (number: number) => `a${number.toString(16).padStart(31, "0")}`;
export const spanIdOf = (number: number) => `b${number.toString(16).padStart(15, "0")}`;
const nanos = (ms: number) => String(BigInt(Math.round(START_MS + ms)) * 1_000_000n);

export function anyValue(value: unknown): object {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (typeof value === "number") return Number.isInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return value ? { kvlistValue: { values: keyValues(value as Attributes) } } : {};
}

const keyValues = (attributes: Attributes = {}) =>
  Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));

export interface SpanFields {
  trace?: number;
  parent?: number;
  name?: string;
  /** Milliseconds after START_MS. By default, ten times the span's number. */
  at?: number;
  lasts?: number;
  error?: string;
  events?: { name: string; attributes: Attributes }[];
  /** OTLP fields, as they are. */
  raw?: object;
}

export function span(id: number, attributes: Attributes = {}, fields: SpanFields = {}) {
  const { trace = 1, parent, name = "span", at = id * 10, lasts = 5, error, events = [], raw } = fields;
  return {
    traceId: traceIdOf(trace),
    spanId: spanIdOf(id),
    ...(parent !== undefined && { parentSpanId: spanIdOf(parent) }),
    name,
    startTimeUnixNano: nanos(at),
    endTimeUnixNano: nanos(at + lasts),
    attributes: keyValues(attributes),
    events: events.map((event) => ({ name: event.name, attributes: keyValues(event.attributes) })),
    status: error === undefined ? {} : { code: 2, message: error },
    ...raw,
  };
}

export const logRecord = (spanId: number, eventName: string, body: unknown, attributes: Attributes = {}, raw = {}) => ({
  traceId: traceIdOf(1),
  spanId: spanIdOf(spanId),
  timeUnixNano: nanos(spanId * 10),
  eventName,
  body: anyValue(body),
  attributes: keyValues(attributes),
  ...raw,
});

export const traces = (spans: unknown[], resource: Attributes = {}) => ({
  resourceSpans: [{ resource: { attributes: keyValues(resource) }, scopeSpans: [{ spans }] }],
});

export const logs = (logRecords: unknown[]) => ({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] });

/** A model call in the current GenAI conventions. */
export const chat = (input: unknown, output: unknown, more: Attributes = {}) => ({
  "gen_ai.operation.name": "chat",
  ...(input !== undefined && { "gen_ai.input.messages": JSON.stringify(input) }),
  ...(output !== undefined && { "gen_ai.output.messages": JSON.stringify(output) }),
  ...more,
});

export const tool = (name: string, more: Attributes = {}) => ({
  "gen_ai.operation.name": "execute_tool",
  "gen_ai.tool.name": name,
  ...more,
});

export const says = (role: string, content: string) => ({ role, parts: [{ type: "text", content }] });

export const { root } = protobuf.parse(`syntax = "proto3";
  message Any { oneof value { string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4;
    List arrayValue = 5; Fields kvlistValue = 6; bytes bytesValue = 7; } }
  message List { repeated Any values = 1; }
  message Fields { repeated Field values = 1; }
  message Field { string key = 1; Any value = 2; }
  message Resource { repeated Field attributes = 1; }
  message Event { fixed64 timeUnixNano = 1; string name = 2; repeated Field attributes = 3; }
  message SpanStatus { string message = 2; int32 code = 3; }
  message Span { bytes traceId = 1; bytes spanId = 2; bytes parentSpanId = 4; string name = 5;
    fixed64 startTimeUnixNano = 7; fixed64 endTimeUnixNano = 8; repeated Field attributes = 9;
    uint32 droppedAttributesCount = 10; repeated Event events = 11; SpanStatus status = 15; }
  message Log { fixed64 timeUnixNano = 1; Any body = 5; repeated Field attributes = 6; bytes traceId = 9;
    bytes spanId = 10; string eventName = 12; }
  message ScopeSpans { repeated Span spans = 2; }
  message ScopeLogs { repeated Log logRecords = 2; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message Traces { repeated ResourceSpans resourceSpans = 1; }
  message Logs { repeated ResourceLogs resourceLogs = 1; }
  message Status { int32 code = 1; string message = 2; }
  message Partial { int64 rejected = 1; string errorMessage = 2; }
  message Reply { Partial partialSuccess = 1; }`);

export function toProtobuf(request: object) {
  const type = root.lookupType("resourceLogs" in request ? "Logs" : "Traces");
  const withBytes = JSON.parse(JSON.stringify(request), (key, value) =>
    /^(trace|span|parentSpan)Id$/.test(key) ? Buffer.from(value, "hex") : value,
  );
  return Buffer.from(type.encode(type.fromObject(withBytes)).finish());
}

export function fromProtobuf(name: "Status" | "Reply", bytes: Uint8Array) {
  const type = root.lookupType(name);
  return type.toObject(type.decode(bytes), { longs: Number });
}
