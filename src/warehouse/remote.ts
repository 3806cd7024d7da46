import { Agent } from "node:https";
import { type ClickHouseClient, ClickHouseError, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { tlsOptions } from "../config/tls.js";
import type { ClickHouseSettings } from "../schemas/config/cluster.js";
import { InputError, messageOf, UnavailableError } from "../schemas/errors.js";
import { durationMs } from "../schemas/time.js";

const MAX_CONNECTIONS = 16;
const REFUSALS = new Set(["AUTHENTICATION_FAILED", "REQUIRED_PASSWORD", "ACCESS_DENIED"]);

function connect(settings: ClickHouseSettings, database?: string): ClickHouseClient {
  const tls = tlsOptions(settings.tls);
  return createClient({
    url: settings.url,
    application: "signals",
    request_timeout: durationMs(settings.timeout),
    max_open_connections: MAX_CONNECTIONS,
    // Every failure reaches the caller, which logs it once.
    log: { level: ClickHouseLogLevel.OFF },
    // An asynchronous insert could be acknowledged before it is stored.
    clickhouse_settings: { async_insert: 0, output_format_json_quote_64bit_integers: 1 },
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
    const server = `ClickHouse at ${new URL(settings.url).host}`;
    if (error instanceof ClickHouseError && REFUSALS.has(error.type ?? "")) {
      throw new InputError(`${server} refused clickhouse.username and clickhouse.password: ${error.message}`);
    }
    throw new UnavailableError(`${server} is not available: ${messageOf(error)}`, { cause: error });
  } finally {
    await client.close();
  }
}

/** A client of a ClickHouse server, in the configured database, which is created if need be. */
export async function remoteClient(settings: ClickHouseSettings): Promise<ClickHouseClient> {
  if (settings.tls && !settings.url.toLowerCase().startsWith("https:")) {
    throw new InputError("clickhouse.tls is set, so clickhouse.url must start with https://.");
  }
  await ensureDatabase(settings);
  return connect(settings, settings.database);
}
