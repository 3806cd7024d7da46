/** Removes the store's rows as the warehouse's expire. Signals, their history, labels and cases stay. */
import { sql } from "kysely";
import { deleteSessionRows } from "../sessions.js";
import type { Db } from "../store.js";
import type { TraceRow } from "../tables.js";
import { claimedValue } from "../traces.js";
import { subjectHash } from "./deny-list.js";
import { EXPIRING_TABLES, LASTING_TABLES } from "./session-data.js";

const TRACES_PER_STEP = 1000;

/** So that an erasure can still find a user's labels and cases when nothing else names the user. */
async function rememberOwners(tx: Db, traces: TraceRow[], keys: string[]): Promise<void> {
  const lasting = new Set<string | null>();
  for (const table of LASTING_TABLES) {
    const rows = await tx.selectFrom(table).select("sessionKey").where("sessionKey", "in", keys).execute();
    for (const { sessionKey } of rows) lasting.add(sessionKey);
  }
  const owners = traces.flatMap(({ id, sessionKey, sessionClaim, userClaim }) => {
    if (!sessionKey || !lasting.has(sessionKey)) return [];
    const user = userClaim ? [subjectHash("user", claimedValue(userClaim))] : [];
    return [subjectHash("session id", claimedValue(sessionClaim) || id), ...user].map((hash) => ({ hash, sessionKey }));
  });
  if (owners.length)
    await tx
      .insertInto("keptSessions")
      .values(owners)
      .onConflict((c) => c.doNothing())
      .execute();
}

/**
 * Removes some of the traces that first arrived before `beforeMs`, and the sessions that have no other. Their verdicts
 * stay. Gives the id to pass as `afterId` next time, or undefined at the end.
 */
export async function expireTraces(tx: Db, beforeMs: number, afterId: string): Promise<string | undefined> {
  const traces = await tx
    .selectFrom("traces")
    .selectAll()
    .where("id", ">", afterId)
    // Epoch microseconds have 16 digits, so they compare as text.
    .where("positions", "<", String(beforeMs * 1000).padStart(16, "0"))
    .orderBy("id")
    .limit(TRACES_PER_STEP)
    .execute();
  const ids = traces.map((trace) => trace.id);
  if (!ids.length) return undefined;
  await tx.deleteFrom("traces").where("id", "in", ids).execute();
  const keys = [...new Set(traces.flatMap((trace) => trace.sessionKey ?? []))];
  if (keys.length) {
    await rememberOwners(tx, traces, keys);
    const others = await tx
      .selectFrom("traces")
      .select("sessionKey")
      .distinct()
      .where("sessionKey", "in", keys)
      .execute();
    const ongoing = new Set(others.map((row) => row.sessionKey));
    const ended = keys.filter((key) => !ongoing.has(key));
    await deleteSessionRows(tx, ended);
    for (const table of ended.length ? EXPIRING_TABLES : []) {
      await tx.deleteFrom(table).where("sessionKey", "in", ended).execute();
    }
  }
  return ids.at(-1);
}

/** The small tables that would otherwise grow for ever. */
export async function expireLogs(
  tx: Db,
  { contentMs, verdictsMs }: { contentMs: number; verdictsMs: number },
): Promise<void> {
  await tx.deleteFrom("feedback").where("sessionKey", "is", null).where("atMs", "<", contentMs).execute();
  await tx.deleteFrom("counters").where("dayMs", "<", verdictsMs).execute();
  await tx.deleteFrom("judgeSpend").where("dayMs", "<", verdictsMs).execute();
  const unread = tx.selectFrom("outboxCursors").select("consumer").whereRef("position", "<", sql.ref("outbox.id"));
  await tx
    .deleteFrom("outbox")
    .where("createdMs", "<", verdictsMs)
    .where(({ not, exists }) => not(exists(unread)))
    .execute();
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
