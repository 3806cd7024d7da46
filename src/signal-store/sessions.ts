import { z } from "zod";
import { InputError, NotFoundError } from "../schemas/errors.js";
import { deniedUntil, subjectHash } from "./erasure/deny-list.js";
import { chunksOf, type Db, nextRevision } from "./store.js";
import type { SessionRow } from "./tables.js";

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

/** By its id or its key. */
export async function findSession(db: Db, idOrKey: string): Promise<SessionRow | undefined> {
  const rows = await db
    .selectFrom("sessions")
    .selectAll()
    .where((eb) => eb.or([eb("id", "=", idOrKey), eb("key", "=", idOrKey)]))
    .where((eb) => eb.exists(eb.selectFrom("traces").select("id").whereRef("sessionKey", "=", "sessions.key")))
    .limit(10)
    .execute();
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

const Scores = z.record(z.string(), z.number());
export const scoresOf = (row: { scores: string } | undefined): Record<string, number> =>
  row ? Scores.parse(JSON.parse(row.scores)) : {};

/** Feedback often beats the exporter's batch, so it is kept until the session comes. */
export async function addScores(
  tx: Db,
  { id, scores, nowMs }: { id: string; scores: Record<string, number>; nowMs: number },
): Promise<{ scores: Record<string, number>; waiting: boolean }> {
  const session = await findSession(tx, id);
  if (!session) {
    if ((await deniedUntil(tx, [subjectHash("session id", id)])).size) {
      throw new NotFoundError("That session was erased, so it takes no scores.");
    }
    const early = await tx.deleteFrom("earlyScores").where("sessionId", "=", id).returningAll().executeTakeFirst();
    const merged = { ...scoresOf(early), ...scores };
    await tx
      .insertInto("earlyScores")
      .values({ sessionId: id, scores: JSON.stringify(merged), receivedMs: nowMs })
      .execute();
    return { scores: merged, waiting: true };
  }
  const merged = { ...scoresOf(session), ...scores };
  const touchedRevision = await nextRevision(tx, nowMs);
  const queue = { queuedMs: session.queuedMs ?? nowMs, dueMs: session.dueMs ?? nowMs, touchedRevision };
  await writeSessionRows(tx, [{ ...session, ...queue, scores: JSON.stringify(merged) }]);
  return { scores: merged, waiting: false };
}

/** The waiting scores of the sessions, as JSON by id. */
export async function takeEarlyScores(tx: Db, ids: string[]): Promise<Map<string, string>> {
  const taken = new Map<string, string>();
  for (const chunk of chunksOf(ids, 5000)) {
    const rows = await tx.deleteFrom("earlyScores").where("sessionId", "in", chunk).returningAll().execute();
    for (const row of rows) taken.set(row.sessionId, row.scores);
  }
  return taken;
}

/** A place in the order of arrival. */
export interface ArrivalCursor {
  cursorMs: number;
  cursorKey: string;
}

/** Sessions that arrived since `fromMs` and before the cursor, newest first. */
export function sessionsBefore(
  db: Db,
  { fromMs, cursorMs, cursorKey, limit }: ArrivalCursor & { fromMs: number; limit: number },
): Promise<SessionRow[]> {
  return db
    .selectFrom("sessions")
    .selectAll()
    .where(({ eb, refTuple, tuple }) => eb(refTuple("receivedMs", "key"), "<", tuple(cursorMs, cursorKey)))
    .where("receivedMs", ">=", fromMs)
    .where("activeMs", ">=", fromMs)
    .orderBy("receivedMs", "desc")
    .orderBy("key", "desc")
    .limit(limit)
    .execute();
}

export async function countSessions(db: Db, fromMs: number): Promise<number> {
  const { count } = await db
    .selectFrom("sessions")
    .select(({ fn }) => fn.countAll<number>().as("count"))
    .where("receivedMs", ">=", fromMs)
    .where("activeMs", ">=", fromMs)
    .executeTakeFirstOrThrow();
  return Number(count);
}

export async function hasEvaluatedSessions(db: Db): Promise<boolean> {
  const evaluated = db.selectFrom("sessions").select("key").where("dueMs", "is", null);
  return (await evaluated.limit(1).executeTakeFirst()) !== undefined;
}
