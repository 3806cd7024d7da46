import { type Dialect, PostgresDialect, type PostgresPoolClient } from "kysely";
import pg from "pg";
import { tlsOptions } from "../../runtime/tls.js";
import type { PostgresSettings } from "../../schemas/config/cluster.js";
import { InputError, messageOf, UnavailableError } from "../../schemas/errors.js";
import { durationMs, SECOND_MS } from "../../schemas/time.js";
import { retryingConflicts } from "./conflicts.js";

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

const codeOf = (error: unknown): string => (error instanceof pg.DatabaseError && error.code) || "";

/** Whether the server refused a value, as wrong or too long, so that another try would fail too. */
export const isBadValue = (error: unknown): boolean => /^(22|54|23502)/.test(codeOf(error));

/** Whether the user lacks a right, or a schema to create tables in. */
export const isRefused = (error: unknown): boolean => ["42501", "3F000"].includes(codeOf(error));

/** Tells wrong settings and outages from faults in a statement. */
function explain(error: unknown, { url }: PostgresSettings): unknown {
  const server = `PostgreSQL at ${new URL(url).host}`;
  const code = codeOf(error);
  if (/^(28|3D)/.test(code)) {
    return new InputError(`${server} refused the connection: ${messageOf(error)}. Check the postgres settings.`);
  }
  // No answer, a lost connection, an ended transaction, a lack of resources, or a shutdown or timeout.
  const isOutage = /^($|08|25|53|57)/.test(code);
  return isOutage ? new UnavailableError(`${server} is not available: ${messageOf(error)}`, { cause: error }) : error;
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
    query_timeout: timeoutMs + CLIENT_GRACE_MS,
  });
  // PgBouncer refuses these at the start of a connection, and hands a connection on once its transaction ends.
  const limits =
    `SET LOCAL statement_timeout = ${timeoutMs}; ` +
    `SET LOCAL idle_in_transaction_session_timeout = ${durationMs(settings.idleTransactionTimeout)}`;
  // A lost connection fails its next query, and the pool replaces it. Unheard, the event would end the process.
  const ignore = (): void => {};
  pool.on("error", ignore);
  pool.on("connect", (client) => client.on("error", ignore));
  const fail = (error: unknown): never => {
    throw explain(error, settings);
  };

  async function connect(): Promise<PostgresPoolClient> {
    const client = await pool.connect().catch(fail);
    let isInDoubt = false;
    let isInTransaction = false;
    const send = (sql: string, parameters: unknown[]): Promise<pg.QueryResult> =>
      client.query(sql, parameters).catch((error: unknown) => {
        // After a timeout the connection may still be inside a transaction, where the next user's writes would vanish.
        isInDoubt ||= !codeOf(error);
        return fail(error);
      });
    function query(sql: string, parameters: unknown[]): Promise<pg.QueryResult> {
      if (/^(begin|start transaction)/.test(sql)) {
        isInTransaction = true;
        return send(`${sql}; ${limits}`, []);
      }
      // A lone statement has the database's default isolation, under which it may conflict too.
      return isInTransaction ? send(sql, parameters) : retryingConflicts(() => send(sql, parameters));
    }
    // Kysely's type also has the form that takes a cursor, which only its streams use.
    return { query: query as unknown as PostgresPoolClient["query"], release: () => client.release(isInDoubt) };
  }

  return new PostgresDialect({ pool: { connect, end: () => pool.end() } });
}
