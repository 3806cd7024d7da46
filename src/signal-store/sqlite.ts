import { type Dialect, SqliteDialect } from "kysely";
import Database from "libsql";

export function sqliteDialect(file: string): Dialect {
  const database = new Database(file);
  // secure_delete overwrites deleted rows, which erasure relies on.
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON");
  return new SqliteDialect({ database });
}

/** Holds the file until released or until the process ends, however it ends. Null if another process holds it. */
export function tryLockFile(file: string): { release(): void } | null {
  const database = new Database(file);
  try {
    database.exec("BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if (error instanceof Error && "code" in error && error.code === "SQLITE_BUSY") return null;
    throw error;
  }
  return {
    release() {
      database.exec("ROLLBACK");
      database.close();
    },
  };
}
