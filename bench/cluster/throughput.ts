/**
 * What a span costs each part of a cluster: npm run bench:cluster -- [--copies 10] [--workers 1]
 * It sends the airline data (SIGNALS_TEST_DATA), and reads processor time from /proc, so it needs Linux.
 */
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { inTurn, startCluster } from "../../test/cluster/cluster.js";
import { eventually } from "../../test/cluster/servers/daemon.js";
import { queryPostgres } from "../../test/cluster/servers/postgres.js";
import { startServers } from "../../test/cluster/servers/servers.js";
import { loadAirline } from "../../test/support/airline.js";
import { postOtlp } from "../../test/support/server.js";
import { cpuSeconds, peakMiB } from "../speed/measure.js";

const { values } = parseArgs({
  options: { copies: { type: "string", default: "10" }, workers: { type: "string", default: "1" } },
});
const [copies, workers] = [Number(values.copies), Number(values.workers)];

/** The statistics reach the view within a second of a transaction's end, or ten when the connection goes idle. */
async function rowsWritten(url: string): Promise<Map<string, number>> {
  await sleep(11_000);
  const rows = await queryPostgres(
    url,
    "SELECT relname, n_tup_ins + n_tup_upd + n_tup_del AS rows FROM pg_stat_user_tables",
  );
  return new Map(rows.map((row) => [row.relname, Number(row.rows)]));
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
    ...(servers.kafka.daemons ?? []),
    ...[servers.clickhouse, servers.postgres].flatMap((s) => s.daemon ?? []),
  ];
  const rowsBefore = await rowsWritten(cluster.config.postgres.url);
  const before = parts.map((part) => cpuSeconds(part.pid()));
  const startMs = performance.now();
  const elapsed = () => (performance.now() - startMs) / 1000;

  await pLimit(2 * workers).map(bodies, (body, index) => postOtlp(inTurn(roles.collector, index).url, body));
  const acceptedSeconds = elapsed();
  await api.flush();
  const evaluatedSeconds = elapsed();
  const costs = parts.map((part, index) => {
    const seconds = cpuSeconds(part.pid()) - (before[index] ?? 0);
    const row = { "CPU seconds": +seconds.toFixed(1), "spans per CPU second": Math.round(spans / seconds) };
    return [part.name.replace("bench-", ""), { ...row, "peak MiB": Math.round(peakMiB(part.pid())) }];
  });

  for (const [id, { occurrences }] of Object.entries<{ occurrences: number }>(airline.expected.signals)) {
    const found = (await api.getSignal({ id })).occurrences;
    if (found !== copies * occurrences) throw new Error(`${id} has ${found} occurrences, not ${copies * occurrences}.`);
  }
  const megabytes = Math.round(bodies.reduce((sum, body) => sum + body.length, 0) / 1e6);
  console.log(`${spans} spans, ${sessions} sessions, ${megabytes} MB; ${cpus().length} cores of ${cpus()[0]?.model}`);
  console.log(`Accepted: ${Math.round(spans / acceptedSeconds)} spans/s`);
  console.log(`Accepted, stored and evaluated: ${Math.round(spans / evaluatedSeconds)} spans/s`);
  const written = [...(await rowsWritten(cluster.config.postgres.url))].map(([table, rows]) => [
    table,
    rows - (rowsBefore.get(table) ?? 0),
  ]);
  console.log("PostgreSQL rows written:", Object.fromEntries(written.filter(([, rows]) => rows)));
  console.table(Object.fromEntries(costs));
} finally {
  await cluster.close();
  await servers.close();
}
