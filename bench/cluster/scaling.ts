/**
 * How detector workers scale when the databases are far away, so that the cores of one machine are not the limit:
 * npm run bench:scaling -- [--sessions 24000] [--delay 400] [--workers 1,4]
 */
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { clusterConfig, startCluster } from "../../test/cluster/cluster.js";
import { eventually } from "../../test/cluster/servers/daemon.js";
import { withAdmin } from "../../test/cluster/servers/kafka.js";
import { queryPostgres } from "../../test/cluster/servers/postgres.js";
import { startRelay } from "../../test/cluster/servers/relay.js";
import { startServers } from "../../test/cluster/servers/servers.js";
import { requestOf, spansOf } from "../../test/cluster/traffic.js";
import { postOtlp, signalOf } from "../../test/support/server.js";

const { values } = parseArgs({
  options: {
    sessions: { type: "string", default: "24000" },
    delay: { type: "string", default: "400" },
    workers: { type: "string", default: "1,4" },
  },
});
const [sessions, delayMs] = [Number(values.sessions), Number(values.delay)];
const SESSIONS_PER_EXPORT = 200;
const PARTITIONS = 12;

const servers = await startServers("scaling");

async function secondsWith(workers: number): Promise<number> {
  const near = await clusterConfig(servers);
  const relays = [await startRelay(near.clickhouse.url, 8123), await startRelay(near.postgres.url, 5432)];
  const settings = {
    quietPeriod: "1s",
    kafka: { ...near.kafka, partitions: PARTITIONS, sessionTimeout: "30s" },
    clickhouse: { ...near.clickhouse, url: relays[0]?.url },
    postgres: { ...near.postgres, url: relays[1]?.url, poolSize: 10 },
  };
  const counts = { collector: 1, detector: workers, alerts: 0, api: 1 };
  const { api, roles, close } = await startCluster({ name: "scaling", servers, counts, settings });
  try {
    await api.applySignal(signalOf({ id: "tool-calls", detector: { rule: "toolCalls" } }));
    await eventually("the workers", async () => {
      const ids = [near.kafka.group, `${near.kafka.group}.sessions`];
      const { groups } = await withAdmin(servers.kafka.brokers, (admin) => admin.describeGroups(ids));
      return groups.every(({ state, members }) => state === "Stable" && members.length === workers);
    });
    const bodies = Array.from({ length: sessions / SESSIONS_PER_EXPORT }, (_, first) =>
      requestOf(
        Array.from({ length: SESSIONS_PER_EXPORT }, (_, index) => spansOf({ session: `${first}-${index}` })).flat(),
      ),
    );
    for (const relay of relays) relay.setDelay(delayMs);
    const startMs = performance.now();
    await pLimit(4).map(bodies, (body) => postOtlp(roles.collector[0]?.url ?? "", body));
    const evaluated = "SELECT coalesce(sum(evaluated), 0) AS total FROM partitions";
    while (Number((await queryPostgres(near.postgres.url, evaluated))[0].total) < sessions) await sleep(500);
    const seconds = (performance.now() - startMs) / 1000;
    for (const relay of relays) relay.setDelay(0);
    const { matched } = (await api.getSignal({ id: "tool-calls" })).sessions;
    if (matched !== sessions) throw new Error(`${matched} sessions matched, not ${sessions}.`);
    return seconds;
  } finally {
    await close();
    await Promise.all(relays.map((relay) => relay.close()));
  }
}

try {
  let first: number | undefined;
  for (const workers of values.workers.split(",").map(Number)) {
    const seconds = await secondsWith(workers);
    first ??= seconds;
    console.log(
      `Workers: ${workers}. ${seconds.toFixed(1)} s for ${sessions} sessions, ${(first / seconds).toFixed(2)} times the first.`,
    );
  }
} finally {
  await servers.close();
}
