import type { SelectQueryBuilder } from "kysely";
import { InputError, NotFoundError } from "../schemas/errors.js";
import type { TrafficFilter } from "../schemas/selection.js";
import { chunksOf, type Db, nextRevision } from "./store.js";
import type { SessionRow, Tables } from "./tables.js";

export async function readSessionRows(db: Db, keys: string[]): Promise<SessionRow[]> {
  const rows: SessionRow[][] = [];
  for (const chunk of chunksOf(keys, 5000)) {
    rows.push(await db.selectFrom("sessions").selectAll().where("key", "in", chunk).execute());
  }
  return rows.flat();
}

export async function deleteSessionRows(tx: Db, keys: string[]): Promise<void> {
  for (const chunk of chunksOf(keys)) await tx.deleteFrom("sessions").where("key", "in", chunk).execute();
}

export async function writeSessionRows(tx: Db, rows: SessionRow[]): Promise<void> {
  await deleteSessionRows(
    tx,
    rows.map((row) => row.key),
  );
  for (const chunk of chunksOf(rows)) await tx.insertInto("sessions").values(chunk).execute();
}

/** One id names a session in each environment that it is used in. The latest comes first. */
export function sessionsWithId(db: Db, idOrKey: string): Promise<SessionRow[]> {
  return db
    .selectFrom("sessions")
    .selectAll()
    .where((eb) => eb.or([eb("id", "=", idOrKey), eb("key", "=", idOrKey)]))
    .where((eb) => eb.exists(eb.selectFrom("traces").select("id").whereRef("sessionKey", "=", "sessions.key")))
    .orderBy("activeMs", "desc")
    .limit(10)
    .execute();
}

/** By its id or its key. */
export async function findSession(db: Db, idOrKey: string): Promise<SessionRow | undefined> {
  const rows = await sessionsWithId(db, idOrKey);
  if (rows.length <= 1) return rows[0];
  const choices = rows.map(
    (row) => `${row.key} (${row.environment || "no environment"}, ${row.service || "no service"})`,
  );
  throw new InputError(`Several sessions have the id "${idOrKey}". Name one by its key: ${choices.join(", ")}.`);
}

export async function getSessionRow(db: Db, idOrKey: string): Promise<SessionRow> {
  const row = await findSession(db, idOrKey);
  if (!row)
    throw new NotFoundError(`There is no session "${idOrKey}". It has not arrived, or it expired or was erased.`);
  return row;
}

/** Has a session evaluated again, since something other than its records has changed. */
export async function touchSession(tx: Db, session: SessionRow, nowMs: number): Promise<void> {
  const touchedRevision = await nextRevision(tx, nowMs);
  const queue = { queuedMs: session.queuedMs ?? nowMs, dueMs: session.dueMs ?? nowMs, touchedRevision };
  await writeSessionRows(tx, [{ ...session, ...queue }]);
}

/** A place in the order of arrival. */
export interface ArrivalCursor {
  cursorMs: number;
  cursorKey: string;
}

/** The sessions of some traffic that arrived, and were active, since a time. */
export type RecentSessions = TrafficFilter & { fromMs: number };

function recent(
  db: Db,
  { fromMs, environment, service }: RecentSessions,
): SelectQueryBuilder<Tables, "sessions", object> {
  return db
    .selectFrom("sessions")
    .where("receivedMs", ">=", fromMs)
    .where("activeMs", ">=", fromMs)
    .where((eb) => eb.and({ environment, service }));
}

/** Those before the cursor, newest first. */
export function sessionsBefore(
  db: Db,
  { cursorMs, cursorKey, limit, ...sessions }: ArrivalCursor & RecentSessions & { limit: number },
): Promise<SessionRow[]> {
  return recent(db, sessions)
    .selectAll()
    .where(({ eb, refTuple, tuple }) => eb(refTuple("receivedMs", "key"), "<", tuple(cursorMs, cursorKey)))
    .orderBy("receivedMs", "desc")
    .orderBy("key", "desc")
    .limit(limit)
    .execute();
}

export async function countSessions(db: Db, sessions: RecentSessions): Promise<number> {
  const { count } = await recent(db, sessions)
    .select(({ fn }) => fn.countAll<number>().as("count"))
    .executeTakeFirstOrThrow();
  return Number(count);
}

export async function hasEvaluatedSessions(db: Db): Promise<boolean> {
  const evaluated = db.selectFrom("sessions").select("key").where("dueMs", "is", null);
  return (await evaluated.limit(1).executeTakeFirst()) !== undefined;
}
