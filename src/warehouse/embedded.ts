import {
  type ClickHouseClient,
  type ClickHouseClientConfigOptions,
  ClickHouseLogLevel,
  createClient,
} from "@clickhouse/client";
import { InputError, messageOf } from "../schemas/errors.js";
import { createWarehouse, type Warehouse } from "./warehouse.js";

/** ClickHouse in this process. The engine allows one folder per process at a time. */
export async function openEmbeddedWarehouse(folder: string): Promise<Warehouse> {
  const { createChdbConnection } = await import("chdb/connection").catch((error: unknown) => {
    throw new InputError(
      "Embedded mode needs the optional package chdb, on Linux (glibc) or macOS. Install without --omit=optional, " +
        `or name a cluster in signals.yaml. (${messageOf(error).split("\n")[0]})`,
    );
  });
  const connect = async (): Promise<ClickHouseClient> => {
    // chdb is typed against another copy of the client's interfaces.
    const connection = createChdbConnection({ path: folder }) as ClickHouseClientConfigOptions["connection"];
    const client = createClient({ connection, log: { level: ClickHouseLogLevel.OFF } });
    await client.command({ query: "CREATE DATABASE IF NOT EXISTS signals" });
    await client.command({ query: "USE signals" });
    return client;
  };
  // One each for intake, evaluation and the API, so that none waits behind another.
  return createWarehouse([await connect(), await connect(), await connect()]);
}
