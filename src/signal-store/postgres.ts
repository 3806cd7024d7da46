import { type Dialect, PostgresDialect } from "kysely";
import pg from "pg";
import { tlsOptions } from "../config/tls.js";
import type { PostgresSettings } from "../schemas/config/cluster.js";
import { durationMs, SECOND_MS } from "../schemas/time.js";

const CONNECT_TIMEOUT_MS = 10 * SECOND_MS;
/** The client gives up this long after the server should have, for the case that the server is gone. */
const CLIENT_GRACE_MS = 5 * SECOND_MS;

/** SQLite gives numbers for counts, sums and epoch milliseconds. All of ours are below 2^53. */
function numbersAsInSqlite(): pg.CustomTypesConfig {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  return types;
}

/** `pg` lets the address override every other option, an absent password included. */
function connectionString({ url, password, tls }: PostgresSettings): string {
  const address = new URL(url);
  if (password !== undefined) address.password = encodeURIComponent(password);
  if (tls !== undefined) address.searchParams.delete("sslmode");
  return address.href;
}

export function postgresDialect(settings: PostgresSettings): Dialect {
  const timeoutMs = durationMs(settings.timeout);
  const pool = new pg.Pool({
    connectionString: connectionString(settings),
    ssl: tlsOptions(settings.tls),
    application_name: "signals",
    max: settings.poolSize,
    types: numbersAsInSqlite(),
    keepAlive: true,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    statement_timeout: timeoutMs,
    query_timeout: timeoutMs + CLIENT_GRACE_MS,
    idle_in_transaction_session_timeout: durationMs(settings.idleTransactionTimeout),
  });
  // A lost connection fails its next query, and the pool replaces it. Unheard, the event would end the process.
  const ignore = (): void => {};
  pool.on("error", ignore);
  pool.on("connect", (client) => client.on("error", ignore));
  return new PostgresDialect({ pool });
}
