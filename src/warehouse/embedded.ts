import { type ClickHouseClientConfigOptions, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { InputError, messageOf } from "../schemas/errors.js";
import { type Connection, createWarehouse, INSERT_SETTINGS, type Warehouse } from "./warehouse.js";

/**
 * The engine catches these to print a trace, and then waits for ever: a process that ran out of memory would neither
 * end nor answer. Adding and removing a listener gives a signal its default action back.
 */
function releaseFatalSignals(): void {
  const listener = (): void => {};
  for (const name of ["SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGSYS", "SIGTRAP", "SIGTSTP"] as const) {
    process.on(name, listener).off(name, listener);
  }
}

/** ClickHouse in this process. The engine allows one folder per process at a time. */
export async function openEmbeddedWarehouse(folder: string): Promise<Warehouse> {
  const { createChdbConnection } = await import("chdb/connection").catch((error: unknown) => {
    throw new InputError(
      "Embedded mode needs the optional package chdb, on Linux (glibc) or macOS. Install without --omit=optional, " +
        `or name a cluster in signals.yaml. (${messageOf(error).split("\n")[0]})`,
    );
  });
  const connect = async (): Promise<Connection> => {
    const engine = createChdbConnection({ path: folder });
    // chdb is typed against another copy of the client's interfaces.
    const connection = engine as ClickHouseClientConfigOptions["connection"];
    const client = createClient({ connection, log: { level: ClickHouseLogLevel.OFF } });
    await client.command({ query: "CREATE DATABASE IF NOT EXISTS signals" });
    await client.command({ query: "USE signals" });
    return {
      client,
      insert: (table, format, values) => engine.chdb.rawInsert({ table, format, values, settings: INSERT_SETTINGS }),
    };
  };
  // One each for intake, evaluation and the API, so that none waits behind another.
  const warehouse = createWarehouse([await connect(), await connect(), await connect()]);
  releaseFatalSignals();
  return warehouse;
}
