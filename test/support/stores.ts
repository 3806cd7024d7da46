/** An empty signal store on each engine. `npm run test:cluster` sets SIGNALS_TEST_POSTGRES_URL. */
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { PostgresSettings } from "../../src/schemas/config/cluster.js";
import { postgresDialect } from "../../src/signal-store/engines/postgres.js";
import { sqliteDialect } from "../../src/signal-store/engines/sqlite.js";
import { createStore } from "../../src/signal-store/store.js";
import { tempFolder } from "./server.js";

export const POSTGRES_URL = process.env.SIGNALS_TEST_POSTGRES_URL;

export const engines = {
  async sqlite() {
    const folder = tempFolder();
    return {
      store: createStore(sqliteDialect(join(folder, "store"))),
      remove: async () => rmSync(folder, { recursive: true }),
    };
  },
  async postgres() {
    const connect = (url: string) => createStore(postgresDialect(PostgresSettings.parse({ url })));
    const url = new URL(POSTGRES_URL ?? "");
    const admin = connect(url.href);
    const name = `store_${randomUUID().replaceAll("-", "")}`;
    await sql`CREATE DATABASE ${sql.id(name)}`.execute(admin.db);
    url.pathname = name;
    const remove = () => sql`DROP DATABASE ${sql.id(name)} WITH (FORCE)`.execute(admin.db).then(admin.close);
    return { store: connect(url.href), remove };
  },
};
