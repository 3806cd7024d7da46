/** Parts a trace that holds several sessions, as a batch job's does, or one whose id was used twice. */
import { type AnyRecord, isSpan, type SpanRecord } from "../schemas/records.js";

/** A span above several sessions belongs to none. Each gets it without its words, so that it has its root. */
function bare({ traceId, spanId, parentSpanId, name, dialect, service, environment, release, userId }: SpanRecord) {
  return {
    traceId,
    spanId,
    parentSpanId,
    name,
    dialect,
    service,
    environment,
    release,
    userId,
    kind: "other" as const,
  };
}

/** Parents come before their children. Spans that name each other as parents come last. */
function inTreeOrder(spans: Map<string, SpanRecord>): SpanRecord[] {
  const children = new Map<string | undefined, SpanRecord[]>();
  for (const span of spans.values()) {
    const parent = spans.has(span.parentSpanId ?? "") ? span.parentSpanId : undefined;
    if (!children.get(parent)?.push(span)) children.set(parent, [span]);
  }
  const ordered = new Set(children.get(undefined));
  for (const span of ordered) for (const child of children.get(span.spanId) ?? []) ordered.add(child);
  return [...new Set([...ordered, ...spans.values()])];
}

/** By span id: the session's id, "" for none, or null for a span above several sessions. */
export function ownersOf(records: AnyRecord[]): Map<string, string | null> {
  const ordered = inTreeOrder(new Map(records.filter(isSpan).map((span) => [span.spanId, span])));
  const below = new Map<string | undefined, string | null>();
  for (const { spanId, parentSpanId, sessionId } of ordered.toReversed()) {
    const own = sessionId || below.get(spanId);
    if (own === undefined) continue;
    below.set(spanId, own);
    if (parentSpanId) below.set(parentSpanId, below.has(parentSpanId) && below.get(parentSpanId) !== own ? null : own);
  }
  const owners = new Map<string, string | null>();
  for (const { spanId, parentSpanId = "" } of ordered) {
    owners.set(spanId, owners.get(parentSpanId) || (below.has(spanId) ? (below.get(spanId) ?? null) : ""));
  }
  return owners;
}

export const ownerOf = (record: AnyRecord, owners: Map<string, string | null>): string | null =>
  isSpan(record) ? (owners.get(record.spanId) ?? null) : owners.get(record.spanId) || (record.sessionId ?? "");

export const withoutWords = (span: SpanRecord): SpanRecord => ({
  ...bare(span),
  startMs: span.startMs,
  endMs: span.endMs,
});

/** By session id, with "" for what is in none. The outermost span that names a session takes all that is below it. */
export function recordsBySession(records: AnyRecord[]): Map<string, AnyRecord[]> {
  const owners = ownersOf(records);
  const spans = new Map(records.filter(isSpan).map((span) => [span.spanId, span]));
  const parts = new Map<string, AnyRecord[]>();
  for (const record of records) {
    const owner = ownerOf(record, owners);
    if (owner !== null && !parts.get(owner)?.push(record)) parts.set(owner, [record]);
  }
  for (const part of parts.values()) {
    const own = part.filter(isSpan);
    const startMs = own.reduce((first, span) => Math.min(first, span.startMs), Infinity);
    const endMs = own.reduce((last, span) => Math.max(last, span.endMs), 0);
    const above = new Set(own.map((span) => span.parentSpanId ?? ""));
    for (const id of above) {
      const span = spans.get(id);
      if (!span || owners.get(id) !== null) continue;
      part.push({ ...bare(span), startMs, endMs });
      above.add(span.parentSpanId ?? "");
    }
  }
  return parts;
}
