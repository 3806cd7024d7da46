/** Sessions straight from the collector's batches, with no store between. */
import { type Batch, isAgentStep, type LogRecord, type SessionRecords, type SpanRecord } from "../schemas/records.js";
import type { Session } from "../schemas/session.js";
import { assembleSession, type Settings } from "./assemble.js";
import { compareText, groupBy, identityOf } from "./tree.js";

/** As in the warehouse, the fuller of two versions of a record wins. */
function distinct<Item extends SpanRecord | LogRecord>(records: Item[], idOf: (record: Item) => string): Item[] {
  const fuller = (a: Item, b: Item): Item => {
    const [first, second] = [JSON.stringify(a), JSON.stringify(b)];
    return (first.length - second.length || compareText(first, second)) >= 0 ? a : b;
  };
  return [...groupBy(records, (record) => record.traceId + idOf(record)).values()].map((versions) =>
    versions.reduce(fuller),
  );
}

export function sessionRecordsOf(batches: Batch[], { perService = false } = {}): SessionRecords[] {
  const spans = groupBy(
    distinct(
      batches.flatMap((batch) => batch.spans),
      (span) => span.spanId,
    ),
    (span) => span.traceId,
  );
  const logs = groupBy(
    distinct(
      batches.flatMap((batch) => batch.logs),
      (log) => log.id,
    ),
    (log) => log.traceId,
  );
  const traces = [...new Set([...spans.keys(), ...logs.keys()])].map((traceId) => {
    const trace = { spans: spans.get(traceId) ?? [], logs: logs.get(traceId) ?? [] };
    const { sessionId, environment, service } = identityOf(trace.spans, trace.logs);
    const key = sessionId ? JSON.stringify([sessionId, environment, perService && service]) : traceId;
    return { ...trace, key, id: sessionId ?? traceId };
  });
  const messages = new Map(batches.flatMap((batch) => [...batch.messages]));
  const receivedAtMs = batches.reduce((latest, batch) => Math.max(latest, batch.receivedAtMs), 0);
  return [...groupBy(traces, (trace) => trace.key)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, members]) => ({
      id: members[0]?.id ?? "",
      spans: members.flatMap((trace) => trace.spans),
      logs: members.flatMap((trace) => trace.logs),
      messages,
      feedback: [],
      receivedAtMs,
      cut: false,
    }))
    .filter((records) => records.spans.length);
}

type Options = { perService?: boolean; countEmptySessions?: boolean } & Partial<Settings>;

/** In order of their start. */
export function sessionsOf(batches: Batch[], options: Options = {}): Session[] {
  const { threads = { side: [], agent: [] }, prices = {}, countEmptySessions = false } = options;
  return sessionRecordsOf(batches, options)
    .filter(({ spans, logs }) => countEmptySessions || spans.some(isAgentStep) || logs.some(isAgentStep))
    .map((records) => assembleSession(records, { threads, prices }))
    .sort((a, b) => a.startedAt.getTime() - b.startedAt.getTime());
}
