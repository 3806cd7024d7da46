import { type Batch, type LogRecord, messageIdsOf, type SpanRecord } from "../schemas/records.js";
import type { Arrival } from "../signal-store/arrivals.js";
import type { TraceRow } from "../signal-store/tables.js";
import { leastClaim } from "../signal-store/traces.js";

/** What the signal store needs to know about some batches. */
export interface Survey {
  arrivals: Arrival[];
  counters: Map<string, number>;
}

/** A root span's word counts for more than a child's, and a child's for more than a log record's. */
const RANK = { root: 0, child: 1, log: 2 } as const;

/** Stands for a record's fixed fields in the estimate of a trace's size. */
const RECORD_BYTES = 500;

function newTrace(id: string, position: number): TraceRow {
  const claims = { sessionClaim: null, environmentClaim: null, serviceClaim: null, userClaim: null };
  return { id, sessionKey: null, ...claims, hasRoot: 0, positions: String(position), bytes: 0, receivedMs: 0 };
}

function addClaims(trace: TraceRow, record: SpanRecord | LogRecord, rank: number): void {
  if (record.sessionId) trace.sessionClaim = leastClaim(trace.sessionClaim, rank + record.sessionId);
  if (record.environment) trace.environmentClaim = leastClaim(trace.environmentClaim, rank + record.environment);
  if (record.service) trace.serviceClaim = leastClaim(trace.serviceClaim, rank + record.service);
  if (record.userId) trace.userClaim = leastClaim(trace.userClaim, rank + record.userId);
}

export function surveyBatches(batches: Batch[]): Survey {
  const arrivals = new Map<string, Arrival>();
  const counters = new Map<string, number>();
  const count = (name: string, amount: number): void => {
    if (amount) counters.set(name, (counters.get(name) ?? 0) + amount);
  };

  function see(batch: Batch, record: SpanRecord | LogRecord, rank: number): Arrival {
    const position = Math.floor(batch.receivedAtMs) * 1000 + arrivals.size;
    const arrival = arrivals.get(record.traceId) ?? { trace: newTrace(record.traceId, position), activeMs: null };
    arrivals.set(record.traceId, arrival);
    addClaims(arrival.trace, record, rank);
    arrival.trace.receivedMs = Math.max(arrival.trace.receivedMs, Math.floor(batch.receivedAtMs));
    arrival.trace.bytes += RECORD_BYTES + weighContent(batch, record);
    return arrival;
  }

  for (const batch of batches) {
    const clamp = (ms: number): number => Math.floor(Math.max(0, Math.min(ms, batch.receivedAtMs)));
    for (const span of batch.spans) {
      const arrival = see(batch, span, span.parentSpanId ? RANK.child : RANK.root);
      arrival.activeMs = Math.max(arrival.activeMs ?? 0, clamp(span.endMs));
      if (!span.parentSpanId) arrival.trace.hasRoot = 1;
      count(`dialect:${span.dialect}`, 1);
    }
    for (const log of batch.logs) see(batch, log, RANK.log);
    count("spans", batch.spans.length);
    count("logs", batch.logs.length);
    for (const [reason, amount] of Object.entries(batch.rejected)) count(`rejected:${reason}`, amount);
  }
  return { arrivals: [...arrivals.values()], counters };
}

function weighContent(batch: Batch, record: SpanRecord | LogRecord): number {
  let bytes = 0;
  for (const id of messageIdsOf(record)) bytes += batch.messages.get(id)?.length ?? 0;
  return bytes;
}
