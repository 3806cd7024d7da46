/** Phoenix's spans: from its API, or a data frame that was saved as JSON, Parquet or CSV. They are OpenInference's. */
import { z } from "zod";
import { isObject, type JsonObject, listOf, numberOf, objectOf, textOf } from "../../collector/json.js";
import type { Json } from "../../schemas/records.js";
import { data, id, map, readRow, text, time } from "../fields.js";
import { type Attributes, type Span, scoreEvent } from "../otlp.js";
import type { Format } from "./format.js";

const Row = z.object({
  trace_id: id,
  span_id: id,
  parent_id: text,
  name: id,
  span_kind: text,
  start_time: time,
  end_time: time.optional(),
  status_code: text,
  status_message: text,
  attributes: map,
  events: data,
  annotations: data,
});

const COLUMN = "attributes.";
/** Phoenix parses these from JSON text. Any other object stands for keys with dots. */
const WHOLE = /(?:^|\.)(?:metadata|json_schema|parameters|invocation_parameters|variables|value)$/;
/** How pandas prints a list or a dict in a CSV cell. */
const PYTHON_TEXT = /^\[?\{'/;

function flattened(key: string, value: Json): [string, Json][] {
  const isNested = isObject(value) || (Array.isArray(value) && value.some(isObject));
  if (!isNested || WHOLE.test(key)) return [[key, value]];
  return Object.entries(value).flatMap(([name, item]) => flattened(key ? `${key}.${name}` : name, item));
}

/** OTLP's own form, with its keys in snake case, as the route `spans/otlpv1` gives it. */
function pairsIn(list: Json | undefined): JsonObject {
  const held = (any: Json | undefined): Json => Object.values(objectOf(any)).find((one) => one !== null) ?? null;
  return Object.fromEntries(listOf(list).map((pair) => [textOf(objectOf(pair).key), held(objectOf(pair).value)]));
}

const attributesIn = (value: Json | undefined): JsonObject => (Array.isArray(value) ? pairsIn(value) : objectOf(value));

function inOneShape(row: JsonObject): JsonObject {
  const [context, status] = [objectOf(row.context), objectOf(row.status)];
  return {
    trace_id: row["context.trace_id"] ?? context.trace_id ?? null,
    span_id: row["context.span_id"] ?? context.span_id ?? null,
    parent_id: row.parent_span_id ?? null,
    start_time: row.start_time_unix_nano ?? null,
    end_time: row.end_time_unix_nano ?? null,
    status_code: status.code === 2 ? "ERROR" : null,
    status_message: status.message ?? null,
    ...row,
    ...(Array.isArray(row.attributes) && { attributes: pairsIn(row.attributes) }),
  };
}

function spanOf(row: JsonObject, warn: (warning: string) => void): Span {
  const span = readRow(Row, inOneShape(row));
  const columns = Object.entries(row).flatMap(([key, value]): [string, Json][] => {
    if (!key.startsWith(COLUMN) || value === null) return [];
    if (!PYTHON_TEXT.test(typeof value === "string" ? value : "") || key.endsWith(".value"))
      return flattened(key.slice(COLUMN.length), value);
    warn(
      "Some cells hold Python's text of a list, and were left out. Save the spans as JSON lines or Parquet instead.",
    );
    return [];
  });
  const attributes: Attributes = Object.fromEntries([...flattened("", span.attributes), ...columns]);
  const events = listOf(span.events).map(objectOf);
  const scores = listOf(span.annotations).flatMap((one) => {
    const { score, label, explanation } = objectOf(objectOf(one).result ?? one);
    return scoreEvent({
      name: textOf(objectOf(one).name),
      value: numberOf(score) ?? textOf(label),
      comment: textOf(explanation),
    });
  });
  return {
    trace: span.trace_id,
    id: span.span_id,
    parent: span.parent_id,
    name: span.name,
    startMs: span.start_time,
    endMs: span.end_time ?? span.start_time,
    error: span.status_code?.toUpperCase() === "ERROR" ? (span.status_message ?? "") : undefined,
    attributes: { "openinference.span.kind": span.span_kind === "UNKNOWN" ? undefined : span.span_kind, ...attributes },
    events: [...events.map((one) => ({ name: textOf(one.name), attributes: attributesIn(one.attributes) })), ...scores],
  };
}

export const phoenix: Format = {
  name: "phoenix",
  fits: (row) =>
    "context.traceid" in row || "trace_id" in objectOf(row.context) || ("spanid" in row && "traceid" in row),
  reader: (_, warn) => (row) => [spanOf(row, warn)],
};
