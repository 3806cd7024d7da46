import { type Dialect, Kysely, PostgresAdapter, sql } from "kysely";
import { storableText } from "./engines/storable-text.js";
import type { Tables } from "./tables.js";

export type Db = Kysely<Tables>;

export interface Store {
  /** For reads and single statements. Inside a transaction use only its own handle: SQLite has one connection. */
  db: Db;
  /** Transactions run one at a time across all processes, so that read, decide and write needs no more locking. */
  transaction<T>(work: (tx: Db) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** Any constant that every process agrees on. */
const WRITER_LOCK = 4318_4317;

export function createStore(dialect: Dialect): Store {
  const db = new Kysely<Tables>({ dialect, plugins: [storableText] });
  const isShared = dialect.createAdapter() instanceof PostgresAdapter;
  return {
    db,
    transaction: (work) =>
      db.transaction().execute(async (tx) => {
        if (isShared) await sql`SELECT pg_advisory_xact_lock(${sql.lit(WRITER_LOCK)})`.execute(tx);
        return work(tx);
      }),
    close: () => db.destroy(),
  };
}

/** A number above every earlier one, and close to the time in epoch microseconds. */
export async function nextRevision(tx: Db, nowMs: number): Promise<number> {
  const { value } = await tx.selectFrom("revision").select("value").executeTakeFirstOrThrow();
  const next = Math.max(value + 1, Math.floor(nowMs) * 1000);
  await tx.updateTable("revision").set({ value: next }).execute();
  return next;
}

/** Both engines limit the parameters of one statement. */
export function chunksOf<T>(items: readonly T[], size = 500): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}
