import { Agent } from "node:https";
import { Readable } from "node:stream";
import { type ClickHouseClient, ClickHouseError, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { tlsOptions } from "../runtime/tls.js";
import { type ClickHouseSettings, DEFAULT_DATABASE } from "../schemas/config/cluster.js";
import { InputError, messageOf, UnavailableError } from "../schemas/errors.js";
import { durationMs, SECOND_MS } from "../schemas/time.js";
import { isSupported, OLDEST_VERSION, readServerFacts } from "./server-facts.js";
import {
  type Connection,
  createWarehouse,
  INSERT_SETTINGS,
  isDenied,
  READ_SETTINGS,
  type Warehouse,
} from "./warehouse.js";

const MAX_CONNECTIONS = 16;
/** A list of hours, releases or positions can outgrow the default 256 KiB. */
const MAX_QUERY_BYTES = 4 * 2 ** 20;
const REFUSALS = new Set(["AUTHENTICATION_FAILED", "REQUIRED_PASSWORD"]);

const nameOf = ({ url }: ClickHouseSettings): string => `ClickHouse at ${new URL(url).host}`;

function unavailable(settings: ClickHouseSettings, cause: unknown): UnavailableError {
  return new UnavailableError(`${nameOf(settings)} is not available: ${messageOf(cause)}`, { cause });
}

/** The path of the address may name the database too. */
export function databaseOf({ url, database }: ClickHouseSettings): string {
  const inPath = new URL(url).pathname.replace(/^\/+|\/+$/g, "");
  if (!inPath || inPath === database) return database;
  if (database === DEFAULT_DATABASE && /^[A-Za-z_]\w*$/.test(inPath)) return inPath;
  throw new InputError(
    `The path of clickhouse.url names the database "${inPath}", and clickhouse.database is "${database}". Remove the path.`,
  );
}

function connect(settings: ClickHouseSettings, database?: string): ClickHouseClient {
  const tls = tlsOptions(settings.tls);
  return createClient({
    url: Object.assign(new URL(settings.url), { pathname: "/" }),
    application: "signals",
    request_timeout: durationMs(settings.timeout),
    max_open_connections: MAX_CONNECTIONS,
    // Every failure reaches the caller, which logs it once.
    log: { level: ClickHouseLogLevel.OFF },
    clickhouse_settings: {
      ...INSERT_SETTINGS,
      max_query_size: String(MAX_QUERY_BYTES),
      // The client's own timeout would leave the statement running.
      max_execution_time: Math.ceil(durationMs(settings.timeout) / SECOND_MS),
    },
    ...(database && { database }),
    ...(settings.username !== undefined && { username: settings.username }),
    ...(settings.password !== undefined && { password: settings.password }),
    // The client's own `tls` option cannot combine a client certificate with the system's authorities.
    ...(tls && { http_agent: new Agent({ ...tls, keepAlive: true, maxSockets: MAX_CONNECTIONS }) }),
  });
}

/** With no database, for questions about the server itself. */
export function connectWarehouse(
  settings: ClickHouseSettings,
  { database, readSettings }: { database?: string; readSettings?: Partial<typeof READ_SETTINGS> } = {},
): Warehouse {
  if (settings.tls && !settings.url.toLowerCase().startsWith("https:")) {
    throw new InputError("clickhouse.tls is set, so clickhouse.url must start with https://.");
  }
  const client = connect(settings, database);
  // The rows are apart from the statement, which a server logs when it fails.
  const insert: Connection["insert"] = async (table, format, bytes) => {
    const values = Readable.from([bytes], { objectMode: false });
    await (await client.exec({ query: `INSERT INTO ${table} FORMAT ${format}`, values })).stream.toArray();
  };
  function explain(error: unknown): unknown {
    if (!(error instanceof ClickHouseError)) return unavailable(settings, error);
    if (!REFUSALS.has(error.type ?? "")) return error;
    return new InputError(`${nameOf(settings)} refused clickhouse.username and clickhouse.password: ${error.message}`);
  }
  const requestSettings = {
    // A server cancels a read whose client has left only if it is marked as one.
    readonly: "2",
    cancel_http_readonly_queries_on_client_close: 1,
    // ClickHouse Cloud spreads reads over replicas. With this, one first fetches what the others have written.
    select_sequential_consistency: "1",
  } as const;
  return createWarehouse([{ client, insert }], { explain, readSettings, requestSettings });
}

/** Gives the server's version. */
export async function requireVersion(warehouse: Warehouse, settings: ClickHouseSettings): Promise<string> {
  const { version } = await readServerFacts(warehouse);
  if (isSupported(version)) return version;
  throw new InputError(`${nameOf(settings)} is version ${version}. Upgrade it to ${OLDEST_VERSION} or later.`);
}

const linesOf = async (warehouse: Warehouse, sql: string): Promise<string[]> =>
  (await warehouse.selectRaw(sql)).toString().split("\n");

export const hasDatabase = async (warehouse: Warehouse, name: string): Promise<boolean> =>
  (await linesOf(warehouse, "SELECT name FROM system.databases")).includes(name);

/** A ClickHouse server, in the configured database, which is created if need be. */
export async function openRemoteWarehouse(settings: ClickHouseSettings): Promise<Warehouse> {
  const database = databaseOf(settings);
  const server = connectWarehouse(settings);
  try {
    await requireVersion(server, settings);
    // It looks first, so that a user who may not create databases can work in one that exists.
    if (!(await hasDatabase(server, database))) await server.command(`CREATE DATABASE IF NOT EXISTS ${database}`);
    // A setting that a version lacks turns off a behaviour that it lacks too.
    const known = await linesOf(server, "SELECT name FROM system.settings");
    const readSettings = Object.fromEntries(Object.entries(READ_SETTINGS).filter(([name]) => known.includes(name)));
    return connectWarehouse(settings, { database, readSettings });
  } catch (error) {
    if (!isDenied(error)) throw error;
    throw new InputError(
      `${nameOf(settings)} has no database "${database}" that this user may use, and the user may not create it. See: signals doctor`,
    );
  } finally {
    await server.close();
  }
}
