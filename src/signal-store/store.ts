import { type Dialect, Kysely, PostgresAdapter, sql } from "kysely";
import { retryingConflicts } from "./engines/conflicts.js";
import { storableText } from "./engines/storable-text.js";
import type { Tables } from "./tables.js";

export type Db = Kysely<Tables>;

export interface Store {
  /** For reads and single statements. Inside a transaction use only its own handle: SQLite has one connection. */
  db: Db;
  /**
   * The result is as if transactions ran one at a time, so that read, decide and write needs no locking. On PostgreSQL
   * those that touch different rows run side by side, and of two that conflict one is run again. So `work` must have no
   * effect outside the store.
   */
  transaction<T>(work: (tx: Db) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export const isPostgres = (db: Db): boolean => db.getExecutor().adapter instanceof PostgresAdapter;

export function createStore(dialect: Dialect): Store {
  const db = new Kysely<Tables>({ dialect, plugins: [storableText] });
  const begin = isPostgres(db) ? db.transaction().setIsolationLevel("serializable") : db.transaction();
  return { db, transaction: (work) => retryingConflicts(() => begin.execute(work)), close: () => db.destroy() };
}

/**
 * A number above every earlier one, and close to the time in epoch microseconds. It needs no transaction. Two
 * transactions need not commit in the order of their revisions.
 */
export async function nextRevision(db: Db, nowMs: number): Promise<number> {
  const least = Math.floor(nowMs) * 1000;
  const statement = isPostgres(db)
    ? sql<{ value: number }>`SELECT next_revision(${least}) AS value`
    : sql<{ value: number }>`UPDATE revision SET value = max(value + 1, ${least}) RETURNING value`;
  const [row] = (await statement.execute(db)).rows;
  if (!row) throw new Error("The signal store has lost its revision.");
  return row.value;
}

/** Both engines limit the parameters of one statement. */
export function chunksOf<T>(items: readonly T[], size = 500): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}
