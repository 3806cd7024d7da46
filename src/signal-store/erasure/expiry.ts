/** Removes the store's rows as the warehouse's expire. Signals, their history, labels and cases stay. */
import { expireEvents } from "../outbox/outbox.js";
import { chunksOf, type Db } from "../store.js";
import { subjectHash } from "./deny-list.js";
import type { EXPIRING_TABLES, LASTING_TABLES } from "./session-data.js";

type KeyedTable = (typeof EXPIRING_TABLES | typeof LASTING_TABLES)[number];

/** The next sessions, in order of key, that the table has rows of. */
export async function keysIn(db: Db, table: KeyedTable, afterKey: string, limit: number): Promise<string[]> {
  const later = db.selectFrom(table).select("sessionKey").distinct().where("sessionKey", ">", afterKey);
  return (await later.orderBy("sessionKey").limit(limit).execute()).flatMap((row) => row.sessionKey ?? []);
}

/** So that an erasure can still find a user's labels and cases when nothing else names the user. */
export async function rememberOwners(
  db: Db,
  owners: { session: string; sessionId: string; userId: string }[],
): Promise<void> {
  const rows = owners.flatMap(({ session: sessionKey, sessionId, userId }) => [
    { sessionKey, hash: subjectHash("session id", sessionId) },
    ...(userId ? [{ sessionKey, hash: subjectHash("user", userId) }] : []),
  ]);
  for (const chunk of chunksOf(rows)) {
    await db
      .insertInto("keptSessions")
      .values(chunk)
      .onConflict((c) => c.doNothing())
      .execute();
  }
}

export async function deleteRowsOf(db: Db, table: KeyedTable, sessionKeys: string[]): Promise<void> {
  for (const keys of chunksOf(sessionKeys)) await db.deleteFrom(table).where("sessionKey", "in", keys).execute();
}

/** The small tables that would otherwise grow for ever. */
export async function expireLogs(
  tx: Db,
  { contentMs, verdictsMs }: { contentMs: number; verdictsMs: number },
): Promise<void> {
  await tx.deleteFrom("feedback").where("sessionKey", "is", null).where("atMs", "<", contentMs).execute();
  await tx.deleteFrom("counters").where("dayMs", "<", verdictsMs).execute();
  await tx.deleteFrom("judgeSpend").where("dayMs", "<", verdictsMs).execute();
  await expireEvents(tx, verdictsMs);
  // The pages of trouble that has not ended say who must be told when it does.
  const settled = tx
    .selectFrom("pages")
    .select("dedupKey")
    .groupBy("dedupKey")
    .having(({ fn }) => fn.max("createdMs"), "<", verdictsMs)
    .having(({ eb, fn }) => eb(fn.max("id"), "=", fn.max("id").filterWhere("opens", "=", 0)));
  const old = tx.selectFrom("pages").select("id").where("dedupKey", "in", settled);
  await tx.deleteFrom("deliveries").where("pageId", "in", old).execute();
  await tx.deleteFrom("pages").where("id", "in", old).execute();
}
