import type { Attributes } from "../../examples/support-agent/agent.js";
import type { RecordedSpan } from "./recorder.js";

export interface Conversation {
  release: string;
  spans: RecordedSpan[];
}

function anyValue(value: string | number | string[]): object {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value === "string") return { stringValue: value };
  return Number.isInteger(value) ? { intValue: value } : { doubleValue: value };
}

function keyValues(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : [{ key, value: anyValue(value) }],
  );
}

const nanos = (ms: number): string => `${ms}000000`;

function otlpSpan({ startMs, endMs, attributes, events, ...identity }: RecordedSpan): object {
  return {
    ...identity,
    startTimeUnixNano: nanos(startMs),
    endTimeUnixNano: nanos(endMs),
    attributes: keyValues(attributes),
    events: events.map((event) => ({ ...event, timeUnixNano: nanos(endMs), attributes: keyValues(event.attributes) })),
  };
}

/** The body of a POST to /v1/traces, in OTLP's JSON encoding. */
export function otlpRequest(conversations: Conversation[]): string {
  const releases = new Set(conversations.map(({ release }) => release));
  const resourceSpans = [...releases].map((release) => {
    const attributes = keyValues({
      "service.name": "support-agent",
      "service.version": release,
      "deployment.environment.name": "demo",
    });
    const spans = conversations.flatMap((one) => (one.release === release ? one.spans.map(otlpSpan) : []));
    return { resource: { attributes }, scopeSpans: [{ scope: { name: "support-agent" }, spans }] };
  });
  return JSON.stringify({ resourceSpans });
}
