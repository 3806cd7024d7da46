import { Agent } from "node:https";
import { type ClickHouseClient, ClickHouseError, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { tlsOptions } from "../runtime/tls.js";
import type { ClickHouseSettings } from "../schemas/config/cluster.js";
import { InputError, messageOf, UnavailableError } from "../schemas/errors.js";
import { durationMs } from "../schemas/time.js";
import { type Connection, createWarehouse, INSERT_SETTINGS, type Warehouse } from "./warehouse.js";

const MAX_CONNECTIONS = 16;
/** Workers that race each give a trace its own position, so a read's list of them can outgrow the default 256 KiB. */
const MAX_QUERY_BYTES = 4 * 2 ** 20;
const REFUSALS = new Set(["AUTHENTICATION_FAILED", "REQUIRED_PASSWORD", "ACCESS_DENIED"]);

const BAD_ROW = /^(CANNOT_PARSE_\w+|CANNOT_READ_ARRAY_FROM_TEXT|INCORRECT_DATA|TOO_LARGE_STRING_SIZE)$/;

/** Whether the server refused an insert for what it holds, so that another try would fail too. */
export const isBadRow = (error: unknown): boolean => error instanceof ClickHouseError && BAD_ROW.test(error.type ?? "");

const nameOf = ({ url }: ClickHouseSettings): string => `ClickHouse at ${new URL(url).host}`;

function unavailable(settings: ClickHouseSettings, cause: unknown): UnavailableError {
  return new UnavailableError(`${nameOf(settings)} is not available: ${messageOf(cause)}`, { cause });
}

function connect(settings: ClickHouseSettings, database?: string): ClickHouseClient {
  const tls = tlsOptions(settings.tls);
  return createClient({
    url: settings.url,
    application: "signals",
    request_timeout: durationMs(settings.timeout),
    max_open_connections: MAX_CONNECTIONS,
    // Every failure reaches the caller, which logs it once.
    log: { level: ClickHouseLogLevel.OFF },
    clickhouse_settings: { ...INSERT_SETTINGS, max_query_size: String(MAX_QUERY_BYTES) },
    ...(database && { database }),
    ...(settings.username !== undefined && { username: settings.username }),
    ...(settings.password !== undefined && { password: settings.password }),
    // The client's own `tls` option cannot combine a client certificate with the system's authorities.
    ...(tls && { http_agent: new Agent({ ...tls, keepAlive: true, maxSockets: MAX_CONNECTIONS }) }),
  });
}

/** Looks first, so that a user who may not create databases can work in one that exists. */
async function ensureDatabase(settings: ClickHouseSettings): Promise<void> {
  const client = connect(settings);
  const query_params = { name: settings.database };
  try {
    const query = "SELECT name FROM system.databases WHERE name = {name:String}";
    const found = await (await client.query({ query, query_params, format: "JSONEachRow" })).json();
    if (found.length) return;
    await client.command({ query: "CREATE DATABASE IF NOT EXISTS {name:Identifier}", query_params });
  } catch (error) {
    if (!(error instanceof ClickHouseError && REFUSALS.has(error.type ?? ""))) throw unavailable(settings, error);
    throw new InputError(`${nameOf(settings)} refused clickhouse.username and clickhouse.password: ${error.message}`);
  } finally {
    await client.close();
  }
}

/** A ClickHouse server, in the configured database, which is created if need be. */
export async function openRemoteWarehouse(settings: ClickHouseSettings): Promise<Warehouse> {
  if (settings.tls && !settings.url.toLowerCase().startsWith("https:")) {
    throw new InputError("clickhouse.tls is set, so clickhouse.url must start with https://.");
  }
  await ensureDatabase(settings);
  const client = connect(settings, settings.database);
  const insert: Connection["insert"] = (table, format, lines) =>
    client.command({ query: `INSERT INTO ${table} FORMAT ${format}\n${lines.join("\n")}` });
  return createWarehouse([{ client, insert }], (error) =>
    error instanceof ClickHouseError ? error : unavailable(settings, error),
  );
}
