/** What every format is turned into, and its form as an OTLP request. The collector does the rest, as for live spans. */
import { hash } from "node:crypto";
import { textOf } from "../collector/json.js";
import type { Json } from "../schemas/records.js";

/** An absent or empty value is left out, and an object or a list is sent as JSON text. */
export type Attributes = Record<string, Json | undefined>;

export interface Span {
  /** Any text. Equal texts give equal ids, so that importing twice changes nothing. */
  trace: string;
  id: string;
  parent?: string | undefined;
  name: string;
  startMs: number;
  endMs: number;
  attributes: Attributes;
  /** Set if it failed. */
  error?: string | undefined;
  events?: { name: string; attributes: Attributes }[];
}

export interface Score {
  name: string;
  /** A text is a label, such as "pass". */
  value: number | string;
  comment?: string | undefined;
}

/** A score that came apart from its trace. */
export interface LooseScore extends Score {
  trace: string | undefined;
  sessionId: string | undefined;
  environment: string | undefined;
  atMs: number;
}

export const digestOf = (text: string): string => hash("sha256", text);

/** An id that is already in OTLP's form stays, so that it can be searched for and joins spans that came live. */
function hexId(text: string, length: number): string {
  const bare = text.replaceAll("-", "").toLowerCase();
  return bare.length === length && /^[\da-f]+$/.test(bare) ? bare : digestOf(text).slice(0, length);
}

const nanos = (ms: number): string => `${Math.round(ms * 1000)}000`;

function anyValue(value: Json): object {
  if (typeof value === "number") return Number.isSafeInteger(value) ? { intValue: value } : { doubleValue: value };
  return typeof value === "boolean" ? { boolValue: value } : { stringValue: textOf(value) };
}

const keyValues = (attributes: Attributes): object[] =>
  Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined || value === null || value === "" ? [] : { key, value: anyValue(value) },
  );

export function scoreEvent({ name, value, comment }: Score): { name: string; attributes: Attributes } {
  const attributes = {
    "gen_ai.evaluation.name": name,
    [`gen_ai.evaluation.score.${typeof value === "number" ? "value" : "label"}`]: value,
    "gen_ai.evaluation.explanation": comment,
  };
  return { name: "gen_ai.evaluation.result", attributes };
}

export function spanJson({ trace, id, parent, name, startMs, endMs, attributes, error, events = [] }: Span): string {
  return JSON.stringify({
    traceId: hexId(trace, 32),
    spanId: hexId(id, 16),
    parentSpanId: parent && hexId(parent, 16),
    name,
    startTimeUnixNano: nanos(startMs),
    endTimeUnixNano: nanos(endMs),
    attributes: keyValues(attributes),
    events: events.map((event) => ({ name: event.name, attributes: keyValues(event.attributes) })),
    status: error === undefined ? {} : { code: 2, message: error },
  });
}

export function logJson(score: LooseScore): string {
  const { name, attributes } = scoreEvent(score);
  const session = score.trace
    ? {}
    : { "session.id": score.sessionId, "deployment.environment.name": score.environment };
  return JSON.stringify({
    traceId: score.trace && hexId(score.trace, 32),
    timeUnixNano: nanos(score.atMs),
    eventName: name,
    attributes: keyValues({ ...attributes, ...session }),
  });
}

export function requestJson(kind: "traces" | "logs", records: string[], resource: Attributes): string {
  const [outer, inner, list] =
    kind === "traces" ? ["resourceSpans", "scopeSpans", "spans"] : ["resourceLogs", "scopeLogs", "logRecords"];
  const attributes = JSON.stringify(keyValues(resource));
  return `{"${outer}":[{"resource":{"attributes":${attributes}},"${inner}":[{"${list}":[${records}]}]}]}`;
}
