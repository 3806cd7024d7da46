/** The roles, each as its own `signals serve` process, with a topic and databases of their own. */
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { createClient } from "../../src/client/client.js";
import type { Role } from "../../src/schemas/config/cluster.js";
import { CLI } from "../support/cli.js";
import { createDaemon, freePort, scratchFolder, uniqueName } from "./servers/daemon.js";
import { createDatabase } from "./servers/postgres.js";
import type { Addresses } from "./servers/servers.js";

/** Settings with a new topic and new databases. */
export async function clusterConfig(servers: Addresses) {
  const id = uniqueName();
  return {
    kafka: { brokers: servers.kafka.brokers, topic: id, group: id, partitions: 4, sessionTimeout: "6s" },
    clickhouse: { url: servers.clickhouse.url, database: id },
    postgres: { url: await createDatabase(servers.postgres.url, id), poolSize: 6, idleTransactionTimeout: "5s" },
    publicUrl: "https://signals.example.com",
    redaction: { key: "the-key-of-the-cluster-tests" },
  };
}

interface ClusterOptions {
  /** Starts the names of the log files. */
  name: string;
  servers: Addresses;
  counts?: Record<Role, number>;
  settings?: object;
}

export async function startCluster({ name, servers, counts, settings }: ClusterOptions) {
  const folder = scratchFolder("cluster");
  const config = { ...(await clusterConfig(servers)), ...settings };
  writeFileSync(join(folder, "signals.yaml"), stringify(config));

  async function processesOf(role: Role, usual: number) {
    const processes = [];
    for (let index = 1; index <= (counts?.[role] ?? usual); index++) {
      const port = await freePort();
      const url = `http://127.0.0.1:${port}`;
      const daemon = createDaemon(`${name}-${role}-${index}`, {
        cwd: folder,
        command: [process.execPath, CLI, "serve", "--role", role, "--port", String(port)],
        isReady: async () => (await fetch(`${url}/healthz`)).ok,
      });
      processes.push({ ...daemon, url });
    }
    return processes;
  }

  const roles = {
    collector: await processesOf("collector", 2),
    detector: await processesOf("detector", 2),
    alerts: await processesOf("alerts", 2),
    api: await processesOf("api", 1),
  };
  const all = Object.values(roles).flat();
  async function close() {
    await Promise.all(all.map((one) => one.stop()));
    rmSync(folder, { recursive: true });
  }
  // All at once, so that they migrate the empty databases and create the topics at the same moment.
  const failure = (await Promise.allSettled(all.map((one) => one.start()))).find(({ status }) => status === "rejected");
  if (failure) {
    await close();
    throw (failure as PromiseRejectedResult).reason;
  }
  const url = roles.api[0]?.url ?? "";
  return { config, roles, all, url, api: createClient({ url, actor: "tester" }), close };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
export type RoleProcess = Cluster["all"][number];

/** The item for the nth turn. */
export const inTurn = <T>(items: T[], turn: number) => items[turn % items.length] as T;
