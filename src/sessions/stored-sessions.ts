/** Reads sessions back from the warehouse, a bounded amount at a time. */

import type { Engines } from "../ingest/pipeline.js";
import { createPacer } from "../runtime/pacing.js";
import { NotFoundError } from "../schemas/errors.js";
import type { SessionRecords } from "../schemas/records.js";
import type { Session } from "../schemas/session.js";
import { DAY_MS, floorTo } from "../schemas/time.js";
import { readFeedback } from "../signal-store/feedback.js";
import { type Arrival, arrivalsBefore, type Member, type RecentSessions } from "../warehouse/members.js";
import { readPieces, readSegmentSizes, type Segments } from "../warehouse/pieces.js";
import { assembleSession } from "./assemble.js";
import { decodeSessions, type Read, type SessionPlan, traceDaysOf } from "./decode.js";
import { getSessionRow, hasNoStep, readSessionRows, type SessionRow } from "./lookup.js";

/** Of a larger session the newest segments are read, and it is marked as partial. */
const MAX_SESSION_BYTES = 128 * 2 ** 20;
/** Parsed, a read takes about ten times this. A larger session is read alone. */
const BYTES_PER_READ = 8 * 2 ** 20;

export const bytesOf = (members: Member[]): number => members.reduce((sum, member) => sum + member.bytes, 0);

const segmentsOf = (members: Member[]): Segments => ({
  positions: members.flatMap((member) => member.positions),
  released: members.flatMap((member) => (member.isReleased ? member.positions : [])),
});

function* groupsOf(rows: SessionRow[]): Generator<SessionRow[]> {
  let [group, bytes, traceIds] = [[] as SessionRow[], 0, new Set<string>()];
  for (const row of rows) {
    // A trace that holds several sessions is read once for them all.
    const added = bytesOf(row.members.filter(({ traceId }) => !traceIds.has(traceId)));
    if (group.length && added && bytes + added > BYTES_PER_READ) {
      yield group;
      [group, bytes, traceIds] = [[], bytesOf(row.members) - added, new Set()];
    }
    group.push(row);
    bytes += added;
    for (const { traceId, isSplit } of row.members) if (isSplit) traceIds.add(traceId);
  }
  if (group.length) yield group;
}

/** Each segment can be read without the others, so the newest that fit are a whole end of the session. */
async function withinLimit({ warehouse }: Engines, row: SessionRow): Promise<SessionRow> {
  if (bytesOf(row.members) <= MAX_SESSION_BYTES) return row;
  const sizes = await readSegmentSizes(warehouse, segmentsOf(row.members));
  let [bytes, oldest] = [0, Infinity];
  for (const [position, size] of [...sizes].sort(([a], [b]) => b - a)) {
    bytes += size;
    if (bytes > MAX_SESSION_BYTES && oldest < Infinity) break;
    oldest = position;
  }
  if (bytes <= MAX_SESSION_BYTES) return row;
  const members = row.members.flatMap((member) => {
    const positions = member.positions.filter((position) => position >= oldest);
    return positions.length === member.positions.length
      ? member
      : positions.length
        ? { ...member, positions, pieces: 1 }
        : [];
  });
  return { ...row, members, hasMore: true };
}

/** The rows must have traces. */
export async function* readsOf(engines: Engines, rows: SessionRow[]): AsyncGenerator<Read> {
  const posted = await readFeedback(engines.store.db, rows);
  for (const whole of groupsOf(rows)) {
    const group = await Promise.all(whole.map((row) => withinLimit(engines, row)));
    const plans = group.map(({ key, id, named, receivedMs, members, hasMore }): SessionPlan => {
      const traces = members.map(({ traceId, pieces, isSplit, positions }) => {
        const first = positions.reduce((a, b) => Math.min(a, b));
        return { traceId, pieces, isSplit, dayMs: floorTo(first / 1000, DAY_MS) };
      });
      return { key, id, named, receivedMs, traces, feedback: posted.get(key) ?? [], cut: hasMore };
    });
    yield { plans, bytes: await readPieces(engines.warehouse, segmentsOf(group.flatMap((row) => row.members))) };
  }
}

export interface StoredSession {
  key: string;
  /** It belongs in no count: none of its traces shows an agent at work. */
  isEmpty: boolean;
  /** Undefined when it is empty, or the warehouse does not give all of it. */
  records: SessionRecords | undefined;
  /** The day from which the retention of each trace's content is counted. */
  traceDays: Map<string, number>;
}

/** A session that is not in the index is left out. */
export async function* readStoredSessions(engines: Engines, keys: string[]): AsyncGenerator<StoredSession> {
  const rows = (await readSessionRows(engines, keys)).filter((row) => row.members.length);
  const pace = createPacer();
  for await (const read of readsOf(engines, rows)) {
    for (const [plan, decoded] of decodeSessions(read, engines.config.countEmptySessions)) {
      const records = typeof decoded === "string" ? undefined : decoded;
      yield { key: plan.key, isEmpty: decoded === "empty", records, traceDays: traceDaysOf(plan) };
      await pace();
    }
  }
}

/** By key. A session whose content has expired or was erased is left out. */
export async function loadSessions(engines: Engines, keys: string[]): Promise<Map<string, Session>> {
  const sessions = new Map<string, Session>();
  for await (const { key, records } of readStoredSessions(engines, [...new Set(keys)])) {
    if (records) sessions.set(key, assembleSession(records, engines.config));
  }
  return sessions;
}

export async function getSessionRecords(
  engines: Engines,
  idOrKey: string,
): Promise<{ key: string; records: SessionRecords }> {
  const { key } = await getSessionRow(engines, idOrKey);
  for await (const { records, isEmpty } of readStoredSessions(engines, [key])) {
    if (records) return { key, records };
    if (isEmpty) throw hasNoStep(idOrKey);
  }
  throw new NotFoundError(`The content of session "${idOrKey}" has expired.`);
}

const ARRIVALS_PER_PAGE = 2000;

/** Up to `limit` of the sessions, the latest to arrive first. */
export async function* newestSessions(
  engines: Engines,
  { limit, ...sessions }: RecentSessions & { limit: number },
): AsyncGenerator<{ key: string; session: Session }> {
  const { config, warehouse } = engines;
  const recent = { ...sessions, countEmptySessions: config.countEmptySessions };
  const seen = new Set<string>();
  let left = limit;
  for (let cursor: Arrival | undefined; left > 0; ) {
    const arrivals = await arrivalsBefore(warehouse, recent, { cursor, limit: ARRIVALS_PER_PAGE });
    cursor = arrivals.at(-1);
    if (!cursor) return;
    const keys = [...new Set(arrivals.map(({ key }) => key))].filter((key) => !seen.has(key));
    for (const key of keys) seen.add(key);
    while (keys.length && left > 0) {
      for await (const { key, records } of readStoredSessions(engines, keys.splice(0, left))) {
        if (!records) continue;
        left--;
        yield { key, session: assembleSession(records, config) };
      }
    }
  }
}
