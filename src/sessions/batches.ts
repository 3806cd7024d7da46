/** Sessions straight from the collector's batches, with no store between. */
import { type IdentitySettings, sessionsOfTrace, summarise } from "../ingest/identity.js";
import { recordsBySession } from "../ingest/split-trace.js";
import { type AnyRecord, type Batch, isAgentStep, isSpan, type SessionRecords } from "../schemas/records.js";
import type { Session } from "../schemas/session.js";
import { assembleSession, type Settings } from "./assemble.js";
import { distinct } from "./decode.js";
import { compareText, groupBy } from "./tree.js";

export function sessionRecordsOf(batches: Batch[], settings: Partial<IdentitySettings> = {}): SessionRecords[] {
  const { sessionsPer = [], sessionsPerService = false, timeZone = "UTC" } = settings;
  const messages = new Map(batches.flatMap((batch) => [...batch.messages]));
  const receivedAtMs = batches.reduce((latest, batch) => Math.max(latest, batch.receivedAtMs), 0);
  const all = batches.flatMap((batch): AnyRecord[] => [...batch.spans, ...batch.logs]);
  const parts = [...groupBy(all, (record) => record.traceId)].flatMap(([traceId, versions]) => {
    const records = distinct(versions, messages);
    const sessions = sessionsOfTrace(summarise(traceId, records, receivedAtMs), {
      sessionsPer,
      sessionsPerService,
      timeZone,
    });
    const split = sessions.length > 1 ? recordsBySession(records) : undefined;
    return sessions.map(({ session, sessionId: id, named }) => {
      return { session, id, records: split ? (split.get(named ? id : "") ?? []) : records };
    });
  });
  return [...groupBy(parts, (part) => part.session)]
    .map(([key, members]) => ({ key, id: members[0]?.id ?? "", records: members.flatMap((part) => part.records) }))
    .sort((a, b) => compareText(a.id, b.id) || compareText(a.key, b.key))
    .map(({ id, records }) => {
      const [spans, logs] = [records.filter(isSpan), records.flatMap((record) => (isSpan(record) ? [] : record))];
      return { id, spans, logs, messages, feedback: [], receivedAtMs, cut: false };
    })
    .filter((records) => records.spans.length);
}

type Options = { countEmptySessions?: boolean } & Partial<Settings & IdentitySettings>;

/** In order of their start. */
export function sessionsOf(batches: Batch[], options: Options = {}): Session[] {
  const { threads = { side: [], agent: [] }, prices = {}, countEmptySessions = false } = options;
  return sessionRecordsOf(batches, options)
    .filter(({ spans, logs }) => countEmptySessions || spans.some(isAgentStep) || logs.some(isAgentStep))
    .map((records) => assembleSession(records, { threads, prices }))
    .sort((a, b) => a.startedAt.getTime() - b.startedAt.getTime());
}
