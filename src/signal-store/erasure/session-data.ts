/** Every place in the store that holds something of a session. A new table with such data must be added here. */
import { sql } from "kysely";
import { Page } from "../../schemas/api/alerts.js";
import type { Erasure } from "../../schemas/api/erasure.js";
import { UnavailableError } from "../../schemas/errors.js";
import { chunksOf, type Db, isPostgres } from "../store.js";
import { subjectHash } from "./deny-list.js";

declare module "../tables.js" {
  interface Tables {
    /** The hashed user and id of each session that has labels or cases, once its own rows have expired. */
    keptSessions: { hash: string; sessionKey: string };
  }
}

/** These go when the session's content expires. */
export const EXPIRING_TABLES = ["judgeQueue", "judgeAnswers", "feedback"] as const;
/** These stay until the session is erased. */
export const LASTING_TABLES = ["labels", "labelAnswers", "reviews", "cases"] as const;

const KEYED_TABLES = [...EXPIRING_TABLES, ...LASTING_TABLES, "keptSessions"] as const;

export interface Subjects {
  userIds: string[];
  /** Ids or keys. */
  sessionIds: string[];
}

/** The sessions of the subjects whose content has expired, and which have labels or cases. */
export async function findKept(db: Db, { userIds, sessionIds }: Subjects): Promise<string[]> {
  const ids = ["", ...sessionIds];
  const hashes = [...userIds.map((id) => subjectHash("user", id)), ...ids.map((id) => subjectHash("session id", id))];
  const kept = await db
    .selectFrom("keptSessions")
    .select("sessionKey")
    .where((eb) => eb.or([eb("hash", "in", hashes), eb("sessionKey", "in", ids)]))
    .execute();
  return kept.map((row) => row.sessionKey);
}

export async function readLasting(db: Db, sessionKeys: string[]): Promise<Pick<Erasure, "labels" | "cases">> {
  const found: Pick<Erasure, "labels" | "cases"> = { labels: 0, cases: [] };
  for (const keys of chunksOf(sessionKeys)) {
    found.labels += (await db.selectFrom("labels").select("signalId").where("sessionKey", "in", keys).execute()).length;
    found.cases.push(
      ...(await db.selectFrom("cases").select(["signalId", "id"]).where("sessionKey", "in", keys).execute()),
    );
  }
  return found;
}

/** A page stays in the record, without its links to these sessions. */
async function removeFromPages(tx: Db, sessionKeys: ReadonlySet<string>): Promise<boolean> {
  const isErased = (text: string): boolean =>
    [...text.matchAll(/\/sessions\/([\da-f-]{36})/g)].some(([, key = ""]) => sessionKeys.has(key));
  const rows = (await tx.selectFrom("pages").select(["id", "page"]).execute()).filter((row) => isErased(row.page));
  for (const row of rows) {
    const page = Page.parse(JSON.parse(row.page));
    const rest = { ...page, sessions: page.sessions.filter(({ url }) => !isErased(url)) };
    await tx
      .updateTable("pages")
      .set({ page: JSON.stringify(rest) })
      .where("id", "=", row.id)
      .execute();
  }
  return rows.length > 0;
}

/** Says whether there was anything to delete. */
export async function deleteSessionData(tx: Db, sessionKeys: string[]): Promise<boolean> {
  let deleted = 0n;
  for (const keys of chunksOf(sessionKeys)) {
    for (const table of KEYED_TABLES) {
      deleted += (await tx.deleteFrom(table).where("sessionKey", "in", keys).executeTakeFirst()).numDeletedRows;
    }
  }
  return (await removeFromPages(tx, new Set(sessionKeys))) || deleted > 0n;
}

/** Rewriting a table locks it, so PostgreSQL does it only where that takes seconds. */
const LARGEST_REWRITE_BYTES = 256 * 2 ** 20;

/** Rewrites the files, since a deleted row stays readable in free space and in SQLite's log. Not in a transaction. */
export async function scrubStore(db: Db): Promise<void> {
  if (!isPostgres(db)) {
    await sql`VACUUM`.execute(db);
    const { rows } = await sql<{ busy: number }>`PRAGMA wal_checkpoint(TRUNCATE)`.execute(db);
    if (rows[0]?.busy)
      throw new UnavailableError("Another program is reading store.sqlite. Close it; the server keeps trying.");
    return;
  }
  for (const table of [...KEYED_TABLES, "pages"]) {
    const { rows } = await sql<{ bytes: number }>`SELECT pg_total_relation_size(${`"${table}"`}) AS bytes`.execute(db);
    const isSmall = (rows[0]?.bytes ?? 0) <= LARGEST_REWRITE_BYTES;
    // The planner's statistics hold sample values too.
    await sql`VACUUM (FULL ${sql.lit(isSmall)}, ANALYZE) ${sql.table(table)}`.execute(db);
  }
}
