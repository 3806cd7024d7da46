import { startClickHouse } from "./clickhouse.js";
import { startKafka } from "./kafka.js";
import { startPostgres } from "./postgres.js";

/** Where the servers are. Only those that the tests started have a way in over TLS. */
export interface Addresses {
  kafka: { brokers: string; secured?: { brokers: string; caFile: string } };
  clickhouse: { url: string; secured?: { url: string; caFile: string } };
  postgres: { url: string; caFile?: string };
}

/** Starts each server that the environment does not name. */
export async function startServers(name: string, brokerCount = 1) {
  const starting = [startKafka(name, brokerCount), startClickHouse(name), startPostgres(name)] as const;
  async function close() {
    for (const outcome of await Promise.allSettled(starting)) {
      if (outcome.status === "fulfilled") await outcome.value.close();
    }
  }
  const [kafka, clickhouse, postgres] = await Promise.all(starting).catch(async (error) => {
    await close();
    throw error;
  });
  return { kafka, clickhouse, postgres, close };
}

export type Servers = Awaited<ReturnType<typeof startServers>>;
