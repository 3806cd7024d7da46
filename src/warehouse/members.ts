/** The traces of each session. Of the rows for one session and trace, the one that knows of the most pieces holds. */
import type { TrafficFilter } from "../schemas/selection.js";
import { isOneOf, keyList, literal, selectByKeys } from "./selection.js";
import type { Warehouse } from "./warehouse.js";

export interface Member {
  session: string;
  traceId: string;
  pieces: number;
  /** The trace has moved to another session. */
  gone: boolean;
  /** The trace's id if the agent gave the session none. */
  sessionId: string;
  named: boolean;
  environment: string;
  service: string;
  userId: string;
  /** The trace holds other sessions too. */
  isSplit: boolean;
  hasStep: boolean;
  positions: number[];
  bytes: number;
  activeMs: number;
  receivedMs: number;
  /** Release 0.1 stored some of the trace. */
  isReleased: boolean;
  /** What that release last knew of the session, as JSON, or empty. */
  settled: string;
}

export const writeMembers = (warehouse: Warehouse, rows: Member[]): Promise<void> => warehouse.insert("members", rows);

const current = (condition: string): string =>
  `(SELECT * FROM members WHERE ${condition} ORDER BY pieces DESC LIMIT 1 BY session, traceId)`;

/** The newest of each session first, and those that are gone after all the others. */
export function readMembers(warehouse: Warehouse, keys: string[], limit?: number): Promise<Member[]> {
  return selectByKeys<Member>(
    warehouse,
    keys,
    (some) => `SELECT * FROM ${current(`session IN ${keyList(some)}`)} ORDER BY gone, activeMs DESC, traceId
               ${limit ? `LIMIT ${limit} BY session` : ""}`,
  );
}

export interface SessionName {
  key: string;
  id: string;
  environment: string;
  service: string;
  userId: string;
  activeMs: number;
}

export const isSessionKey = (text: string): boolean => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text);

const IDS_PER_QUERY = 100;
const MAX_SESSIONS_PER_ID = 20;

/** The sessions that have one of these as their id or their key. The latest come first. */
export function findSessions(warehouse: Warehouse, idsOrKeys: string[]): Promise<SessionName[]> {
  const sqlFor = (some: readonly string[]): string => {
    const keys = some.filter(isSessionKey);
    // The row that says a trace has left holds no id, so ids lead to keys first. Apart, each condition can use its index.
    const withId = `session IN (SELECT session FROM members WHERE ${isOneOf("sessionId", some)})`;
    const rows = [withId, ...(keys.length ? [`session IN ${keyList(keys)}`] : [])];
    return `SELECT session AS key, any(sessionId) AS id, argMax(m.environment, m.activeMs) AS environment,
              argMax(m.service, m.activeMs) AS service, max(m.userId) AS userId, max(m.activeMs) AS activeMs
            FROM (${rows.map((condition) => `SELECT * FROM ${current(condition)}`).join(" UNION ALL ")}) AS m
            WHERE NOT gone GROUP BY session ORDER BY activeMs DESC LIMIT ${MAX_SESSIONS_PER_ID} BY id`;
  };
  return selectByKeys<SessionName>(warehouse, idsOrKeys, sqlFor, IDS_PER_QUERY);
}

/** The sessions of some traffic that arrived, and were active, since a time. */
export type RecentSessions = TrafficFilter & { fromMs: number; countEmptySessions?: boolean };

function isRecent({ fromMs, environment, service, countEmptySessions }: RecentSessions): string {
  return [
    `receivedMs >= ${Math.floor(fromMs)} AND activeMs >= ${Math.floor(fromMs)}`,
    ...(countEmptySessions ? [] : ["hasStep"]),
    ...(environment === undefined ? [] : [`environment = ${literal(environment)}`]),
    ...(service === undefined ? [] : [`service = ${literal(service)}`]),
  ].join(" AND ");
}

/** A place in the order of arrival. */
export interface Arrival {
  receivedMs: number;
  key: string;
}

/** The arrivals before the cursor, newest first. A session has one for each time that a trace of it grew. */
export function arrivalsBefore(
  warehouse: Warehouse,
  sessions: RecentSessions,
  { cursor, limit }: { cursor: Arrival | undefined; limit: number },
): Promise<Arrival[]> {
  const isBefore = cursor ? `(receivedMs, key) < (${cursor.receivedMs}, ${keyList([cursor.key])})` : "true";
  return warehouse.select<Arrival>(
    `SELECT receivedMs, toString(session) AS key FROM members WHERE ${isRecent(sessions)} AND NOT gone AND ${isBefore}
     ORDER BY receivedMs DESC, key DESC LIMIT ${limit}`,
  );
}

export async function countSessions(warehouse: Warehouse, sessions: RecentSessions): Promise<number> {
  const [row] = await warehouse.select<{ total: number }>(
    `SELECT uniqExact(session) AS total FROM members FINAL WHERE ${isRecent(sessions)} AND NOT gone`,
  );
  return row?.total ?? 0;
}

export interface SharedSessions {
  total: number;
  /** The one with the most users. */
  example: { id: string; users: number } | null;
}

/** Sessions with several users, which a constant session id makes. */
export async function readSharedSessions(warehouse: Warehouse, sessions: RecentSessions): Promise<SharedSessions> {
  const [row] = await warehouse.select<{ total: number; id: string; most: number }>(
    `SELECT count() AS total, argMax(one, users) AS id, max(users) AS most FROM (
       SELECT any(sessionId) AS one, uniqExact(userId) AS users FROM members
       WHERE ${isRecent(sessions)} AND named AND userId != '' AND NOT gone GROUP BY session HAVING users > 1)`,
  );
  return row?.total ? { total: row.total, example: { id: row.id, users: row.most } } : { total: 0, example: null };
}
