/** Release 0.1 kept a row here for each trace and session. This hands them over to the warehouse, and drops the tables. */
import { sql } from "kysely";
import { type Db, isPostgres } from "./store.js";

/** Each claim is a rank digit and a value. */
export interface ReleasedTrace {
  id: string;
  /** Null while only log records have come. */
  sessionKey: string | null;
  sessionClaim: string | null;
  environmentClaim: string | null;
  serviceClaim: string | null;
  userClaim: string | null;
  hasRoot: number;
  /** Joined by commas. */
  positions: string;
  bytes: number;
  receivedMs: number;
}

export interface ReleasedSession {
  key: string;
  id: string;
  environment: string;
  service: string;
  named: number;
  activeMs: number;
  /** Null when it was not in the work queue. */
  dueMs: number | null;
  fingerprint: string;
  settledRevision: number;
}

const tables = (db: Db) => db.withTables<{ releasedTraces: ReleasedTrace; releasedSessions: ReleasedSession }>();

/** Listing all tables would fail while another process drops these, and would see other schemas too. */
export async function hasReleasedIndex(db: Db): Promise<boolean> {
  const query = isPostgres(db)
    ? sql`SELECT 1 WHERE to_regclass('"releasedSessions"') IS NOT NULL`
    : sql`SELECT 1 FROM sqlite_master WHERE name = 'releasedSessions'`;
  return (await query.execute(db)).rows.length > 0;
}

/** The first traces that are left, each with its session. */
export async function readReleasedTraces(
  db: Db,
  limit: number,
): Promise<{ trace: ReleasedTrace; session: ReleasedSession | undefined }[]> {
  const traces = await tables(db).selectFrom("releasedTraces").selectAll().orderBy("id").limit(limit).execute();
  const keys = ["", ...traces.flatMap((trace) => trace.sessionKey ?? [])];
  const sessions = await tables(db).selectFrom("releasedSessions").selectAll().where("key", "in", keys).execute();
  const byKey = new Map<string | null, ReleasedSession>(sessions.map((session) => [session.key, session]));
  return traces.map((trace) => ({ trace, session: byKey.get(trace.sessionKey) }));
}

export async function deleteReleasedTraces(db: Db, throughId: string): Promise<void> {
  await tables(db).deleteFrom("releasedTraces").where("id", "<=", throughId).execute();
}

export function readQueuedSessions(db: Db): Promise<Pick<ReleasedSession, "key" | "dueMs" | "activeMs">[]> {
  const sessions = tables(db).selectFrom("releasedSessions");
  return sessions.select(["key", "dueMs", "activeMs"]).where("dueMs", "is not", null).execute();
}

export async function dropReleasedIndex(tx: Db): Promise<void> {
  for (const table of ["releasedTraces", "releasedSessions"]) await tx.schema.dropTable(table).ifExists().execute();
}
