/** Drops what people and models said, and keeps the shape of a session: its calls, their names, times and failures. */
import { LRUCache } from "lru-cache";
import type { Config } from "../../schemas/config/index.js";
import { type Batch, type LogRecord, messageIdsOf, type SpanRecord } from "../../schemas/records.js";
import type { RawSpan } from "../otlp/raw.js";

export interface ContentPolicy {
  /** Call it with each record of a request, before `apply`. */
  see(record: Pick<RawSpan, "traceId" | "attributes" | "resource">): void;
  apply(batch: Batch): Batch;
}

const REMEMBERED = 50_000;
const YES = /^(?:true|yes|1|granted)$/i;

function dropContent(batch: Batch, isKept: (record: SpanRecord | LogRecord) => boolean, cohorts: string[]): Batch {
  const isResource = (id: string): boolean => batch.messages.get(id)?.startsWith('{"resource":') === true;
  const bare = <Kind extends SpanRecord | LogRecord>(record: Kind): Kind => ({
    ...record,
    input: undefined,
    output: undefined,
    comments: undefined,
    shared: record.shared?.filter(isResource),
  });
  // An error often quotes the input, and an application's own attributes can hold anything.
  const bareSpan = (span: SpanRecord): SpanRecord => ({
    ...bare(span),
    error: undefined,
    attributes: Object.fromEntries(Object.entries(span.attributes ?? {}).filter(([name]) => cohorts.includes(name))),
  });
  const spans = batch.spans.map((span) => (isKept(span) ? span : bareSpan(span)));
  const logs = batch.logs.map((log) => (isKept(log) ? log : bare(log)));
  const needed = new Set([...spans, ...logs].flatMap(messageIdsOf));
  return { ...batch, spans, logs, messages: new Map([...batch.messages].filter(([id]) => needed.has(id))) };
}

/**
 * Nothing may reach Kafka or disk on the chance that consent follows. So content is kept only if this request or an
 * earlier one showed consent for its trace or its session, and the latest word on a session counts.
 */
function consentPolicy(attribute: string, cohorts: string[]): ContentPolicy {
  const byTrace = new LRUCache<string, boolean>({ max: REMEMBERED });
  const bySession = new LRUCache<string, boolean>({ max: REMEMBERED });
  return {
    see({ traceId, attributes, resource }) {
      const answer = attributes.get(attribute) ?? resource.get(attribute) ?? null;
      if (answer !== null) byTrace.set(traceId, byTrace.get(traceId) !== false && YES.test(String(answer).trim()));
    },
    apply(batch) {
      const sessionOfTrace = new Map<string, string>();
      for (const { traceId, sessionId, environment } of [...batch.spans, ...batch.logs]) {
        if (sessionId) sessionOfTrace.set(traceId, JSON.stringify([environment, sessionId]));
      }
      for (const [traceId, session] of sessionOfTrace) {
        if (byTrace.has(traceId)) bySession.set(session, byTrace.get(traceId));
      }
      const hasConsent = ({ traceId }: { traceId: string }): boolean =>
        byTrace.get(traceId) ?? bySession.get(sessionOfTrace.get(traceId) ?? "") ?? false;
      return dropContent(batch, hasConsent, cohorts);
    },
  };
}

/** Undefined when all content is kept. */
export function createContentPolicy({ redaction, attributes }: Config): ContentPolicy | undefined {
  if (redaction.consentAttribute) return consentPolicy(redaction.consentAttribute, attributes.cohorts);
  if (redaction.content === "keep") return undefined;
  return { see() {}, apply: (batch) => dropContent(batch, () => false, attributes.cohorts) };
}
