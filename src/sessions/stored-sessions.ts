/** Reads sessions back from the warehouse, a bounded amount at a time. */

import type { Pipeline } from "../ingest/pipeline.js";
import { createPacer } from "../runtime/pacing.js";
import { NotFoundError } from "../schemas/errors.js";
import { isAgentStep, type SessionRecords } from "../schemas/records.js";
import type { Session } from "../schemas/session.js";
import { DAY_MS, floorTo } from "../schemas/time.js";
import { readFeedback } from "../signal-store/feedback.js";
import { getSessionRow, type RecentSessions, readSessionRows, sessionsBefore } from "../signal-store/sessions.js";
import type { SessionRow, TraceRow } from "../signal-store/tables.js";
import { positionsOf, tracesOfSessions } from "../signal-store/traces.js";
import { readRecords, rowsWithin } from "../warehouse/records.js";
import { assembleSession } from "./assemble.js";

/** Past either limit a session is cut and marked partial. They bound one read of several sessions too. */
const MAX_TRACES = 5000;
const MAX_BYTES = 128 * 2 ** 20;

export interface StoredSession {
  row: SessionRow;
  /** It belongs in no count: its traces have all moved to another session, or none shows an agent at work. */
  isEmpty: boolean;
  /** Undefined when it is empty, or the warehouse holds nothing of it. */
  records: SessionRecords | undefined;
  /** The day from which the retention of each trace's content is counted. */
  traceDays: Map<string, number>;
}

interface Member {
  row: SessionRow;
  traces: TraceRow[];
}

const bytesOf = (traces: TraceRow[]): number => traces.reduce((sum, trace) => sum + trace.bytes, 0);

function* readGroups(members: Member[]): Generator<Member[]> {
  let group: Member[] = [];
  let traces = 0;
  let bytes = 0;
  for (const member of members) {
    traces += member.traces.length;
    bytes += bytesOf(member.traces);
    if (group.length && (traces > MAX_TRACES || bytes > MAX_BYTES)) {
      yield group;
      group = [];
      traces = member.traces.length;
      bytes = bytesOf(member.traces);
    }
    group.push(member);
  }
  if (group.length) yield group;
}

async function readGroup({ config, store, warehouse }: Pipeline, group: Member[]): Promise<StoredSession[]> {
  const all = group.flatMap((member) => member.traces);
  // Only a group of one session can be over a limit.
  const kept = all.length > MAX_TRACES ? all.toSorted((a, b) => a.receivedMs - b.receivedMs).slice(0, MAX_TRACES) : all;
  const positions = kept.flatMap(positionsOf);
  const maxRows = bytesOf(kept) > MAX_BYTES ? await rowsWithin(warehouse, positions, MAX_BYTES) : undefined;
  const stored = await readRecords(warehouse, positions, maxRows);
  const cut = kept.length < all.length || maxRows !== undefined;
  const posted = await readFeedback(
    store.db,
    group.map(({ row }) => row),
  );
  return group.map(({ row, traces }) => {
    const found = traces.flatMap((trace) => stored.traces.get(trace.id) ?? []);
    const spans = found.flatMap((trace) => trace.spans);
    const logs = found.flatMap((trace) => trace.logs);
    const { messages } = stored;
    const feedback = posted.get(row.key) ?? [];
    const records = { id: row.id, spans, logs, messages, feedback, receivedAtMs: row.receivedMs, cut };
    const counts = spans.length > 0 && (config.countEmptySessions || spans.some(isAgentStep) || logs.some(isAgentStep));
    const traceDays = new Map(
      traces.map((trace) => [trace.id, floorTo(Math.min(...positionsOf(trace)) / 1000, DAY_MS)]),
    );
    return {
      row,
      isEmpty: !counts && found.length === traces.length,
      records: counts ? records : undefined,
      traceDays,
    };
  });
}

export async function* readStoredSessions(pipeline: Pipeline, rows: SessionRow[]): AsyncGenerator<StoredSession> {
  const members = new Map<string | null, Member>(rows.map((row) => [row.key, { row, traces: [] }]));
  for (const trace of await tracesOfSessions(
    pipeline.store.db,
    rows.map((row) => row.key),
  )) {
    members.get(trace.sessionKey)?.traces.push(trace);
  }
  for (const group of readGroups([...members.values()])) yield* await readGroup(pipeline, group);
}

/** By key. A session whose content has expired or was erased is left out. */
export async function loadSessions(pipeline: Pipeline, keys: string[]): Promise<Map<string, Session>> {
  const sessions = new Map<string, Session>();
  for await (const { row, records } of readStoredSessions(pipeline, await readSessionRows(pipeline.store.db, keys))) {
    if (records) sessions.set(row.key, assembleSession(records, pipeline.config));
  }
  return sessions;
}

export async function getSessionRecords(
  pipeline: Pipeline,
  idOrKey: string,
): Promise<{ key: string; records: SessionRecords }> {
  const row = await getSessionRow(pipeline.store.db, idOrKey);
  for await (const { records, isEmpty } of readStoredSessions(pipeline, [row])) {
    if (records) return { key: row.key, records };
    if (isEmpty)
      throw new NotFoundError(`"${idOrKey}" has no step of an agent, so it is no session. See: signals status`);
  }
  throw new NotFoundError(`The content of session "${idOrKey}" has expired.`);
}

const SESSIONS_PER_PAGE = 500;

/** Up to `limit` of the sessions, the latest to arrive first. */
export async function* newestSessions(
  pipeline: Pipeline,
  { limit, ...sessions }: RecentSessions & { limit: number },
): AsyncGenerator<{ key: string; session: Session }> {
  const pace = createPacer();
  let cursor = { cursorMs: Number.MAX_SAFE_INTEGER, cursorKey: "" };
  for (let left = limit; left > 0; left -= SESSIONS_PER_PAGE) {
    const rows = await sessionsBefore(pipeline.store.db, {
      ...cursor,
      ...sessions,
      limit: Math.min(left, SESSIONS_PER_PAGE),
    });
    const last = rows.at(-1);
    if (!last) return;
    cursor = { cursorMs: last.receivedMs, cursorKey: last.key };
    for await (const { row, records } of readStoredSessions(pipeline, rows)) {
      if (records) yield { key: row.key, session: assembleSession(records, pipeline.config) };
      await pace();
    }
  }
}
