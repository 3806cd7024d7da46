import { createRequire } from "node:module";
import { type Dialect, SqliteDialect } from "kysely";
import type Libsql from "libsql";

// On Node 20, an imported CommonJS module that throws ends the process, even if the import's failure is caught.
const Database: typeof Libsql = createRequire(import.meta.url)("libsql");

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
