/**
 * What a span costs each part of a cluster: npm run bench:cluster -- [--copies 10] [--workers 1]
 * It sends the airline data (SIGNALS_TEST_DATA), and reads processor time from /proc, so it needs Linux.
 */
import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import pg from "pg";
import { inTurn, startCluster } from "../../test/cluster/cluster.js";
import { type Daemon, eventually } from "../../test/cluster/servers/daemon.js";
import { startServers } from "../../test/cluster/servers/servers.js";
import { loadAirline } from "../../test/support/airline.js";
import { postOtlp } from "../../test/support/server.js";

const { values } = parseArgs({
  options: { copies: { type: "string", default: "10" }, workers: { type: "string", default: "1" } },
});
const [copies, workers] = [Number(values.copies), Number(values.workers)];
const TICKS_PER_SECOND = 100;

/** With its children, living and ended: PostgreSQL has one for each connection. */
function cpuSeconds(pid: number | undefined): number {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
    const own = fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    return children.reduce((sum, child) => sum + cpuSeconds(Number(child)), own);
  } catch {
    return 0;
  }
}

const peakMiB = (daemon: Daemon) =>
  Math.round(Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${daemon.pid()}/status`, "utf8"))?.[1]) / 1024);

/** Samples the signal store's write lock. Gives a function that stops, and says what share of the time it was held. */
async function watchWriteLock(url: string) {
  const client = new pg.Client(url);
  await client.connect();
  const samples: number[] = [];
  let isWatching = true;
  const watching = (async () => {
    for (; isWatching; await sleep(25)) {
      samples.push((await client.query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted")).rows.length);
    }
  })();
  return async () => {
    isWatching = false;
    await watching.finally(() => client.end());
    return samples.filter(Boolean).length / samples.length;
  };
}

const airline = await loadAirline();
const bodies = [...airline.requests(airline.spans({ copies }))];
const [spans, sessions] = [copies * airline.expected.spans, copies * airline.expected.sessions];
const servers = await startServers("bench");
const counts = { collector: workers, detector: workers, alerts: 1, api: 1 };
const settings = { quietPeriod: "2s" };
const cluster = await startCluster({ name: "bench", servers, counts, settings }).catch(async (error) => {
  await servers.close();
  throw error;
});
try {
  const { api, roles } = cluster;
  for (const signal of airline.signals) await api.applySignal(signal);
  await eventually("the workers", () => roles.detector.every((one) => one.output().includes("joined")));
  const parts = [
    ...cluster.all,
    ...[servers.kafka, servers.clickhouse, servers.postgres].flatMap((s) => s.daemon ?? []),
  ];
  const before = parts.map((part) => cpuSeconds(part.pid()));
  const stopWatching = await watchWriteLock(cluster.config.postgres.url);
  const startMs = performance.now();
  const elapsed = () => (performance.now() - startMs) / 1000;

  await pLimit(2 * workers).map(bodies, (body, index) => postOtlp(inTurn(roles.collector, index).url, body));
  const acceptedSeconds = elapsed();
  const idle = /^signals_kafka_lag_records 0$.*^signals_queued_sessions 0$/ms;
  while (!idle.test(await (await fetch(`${cluster.url}/metrics`)).text())) await sleep(500);
  const evaluatedSeconds = elapsed();
  const lockSeconds = evaluatedSeconds * (await stopWatching());
  const costs = parts.map((part, index) => {
    const seconds = cpuSeconds(part.pid()) - (before[index] ?? 0);
    const row = { "CPU seconds": +seconds.toFixed(1), "spans per CPU second": Math.round(spans / seconds) };
    return [part.name.replace("bench-", ""), { ...row, "peak MiB": peakMiB(part) }];
  });

  for (const [id, { occurrences }] of Object.entries<{ occurrences: number }>(airline.expected.signals)) {
    const found = (await api.getSignal({ id })).occurrences;
    if (found !== copies * occurrences) throw new Error(`${id} has ${found} occurrences, not ${copies * occurrences}.`);
  }
  const megabytes = Math.round(bodies.reduce((sum, body) => sum + body.length, 0) / 1e6);
  console.log(`${spans} spans, ${sessions} sessions, ${megabytes} MB; ${cpus().length} cores of ${cpus()[0]?.model}`);
  console.log(`Accepted: ${Math.round(spans / acceptedSeconds)} spans/s`);
  console.log(`Accepted, stored and evaluated: ${Math.round(spans / evaluatedSeconds)} spans/s`);
  console.log(
    `Write lock: held for ${lockSeconds.toFixed(1)} s, so full at ${Math.round(spans / lockSeconds)} spans/s`,
  );
  console.table(Object.fromEntries(costs));
} finally {
  await cluster.close();
  await servers.close();
}
