/** npm run bench -- [PART...] [--runs 3] [--copies 10] [--python PATH]. docs/benchmarks.md gives the method. */
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { count } from "../../src/text/figures.js";
import { tempFolder } from "../../test/support/server.js";
import { runBareStore } from "./bare-store.js";
import { SIGNALS, seedFolder, timeReads } from "./many-verdicts.js";
import { median, quantile, spread } from "./measure.js";
import { runPhoenix } from "./phoenix.js";
import { writePlumbing } from "./plumbing.js";
import { bytesOnDisk, type Ingestion, ingest } from "./product.js";
import { runStartUp } from "./start-up.js";
import { runSteadyLoad } from "./steady-load.js";
import { WORKLOAD_NAME, type Workload, writeWorkload } from "./workload.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "3" },
    copies: { type: "string", default: "10" },
    python: { type: "string" },
    "phoenix-copies": { type: "string", default: "2" },
  },
});
const RUNS = Number(values.runs);
const COPIES = Number(values.copies);
const folder = tempFolder();

const workloads = new Map<number, Workload>();
async function workloadOf(copies: number): Promise<Workload> {
  const workload = workloads.get(copies) ?? (await writeWorkload(join(folder, `copies-${copies}`), copies));
  workloads.set(copies, workload);
  console.log(
    `  ${count(workload.spans)} spans, ${count(workload.sessions)} sessions, ${(workload.bytes / 1e6).toFixed(0)} MB`,
  );
  return workload;
}

/** Our side and the other take turns, so that a slow spell costs both alike. */
async function inTurns<Other>(workload: Workload, other: () => Promise<Other>): Promise<[Ingestion[], Other[]]> {
  const results: [Ingestion[], Other[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    results[1].push(await other());
    results[0].push(await ingest(folder, workload));
  }
  return results;
}

const secondsIn = (runs: Ingestion[]): number[] => runs.map((run) => run.seconds);

function race(rival: string, [ours, theirs]: [Ingestion[], number[]]): void {
  const ratio = (median(theirs) / median(secondsIn(ours))).toFixed(2);
  console.log(
    `  Signals ${spread(secondsIn(ours), "s")}, ${rival} ${spread(theirs, "s")}: ${ratio} times its throughput`,
  );
}

const PARTS: Record<string, () => Promise<void>> = {
  async bare() {
    const workload = await workloadOf(COPIES);
    const results = await inTurns(workload, () => runBareStore(folder, workload));
    race("bare store", results);
    console.log(
      `  CPU for each span: ${spread(
        results[0].map((run) => (run.cpuSeconds * 1e6) / workload.spans),
        "µs",
        0,
      )}`,
    );
    const rates = results[0].map((run) => workload.sessions / run.backfillSeconds);
    console.log(`  backfill of one rule: ${spread(rates, "sessions a second", 0)}`);
    const bytes = await bytesOnDisk(folder);
    console.log(
      `  disk after merges: ${(bytes / 1e6).toFixed(1)} MB, 1/${(workload.bytes / bytes).toFixed(1)} of the bytes received`,
    );
  },
  async phoenix() {
    const { python } = values;
    if (!python) return console.log("  Skipped: name a Python that has arize-phoenix with --python.");
    const workload = await workloadOf(Number(values["phoenix-copies"]));
    race("Phoenix", await inTurns(workload, () => runPhoenix(python, folder, workload)));
  },
  async tenfold() {
    const [small, large] = [await workloadOf(COPIES), await workloadOf(10 * COPIES)];
    const [once, tenfold] = await inTurns(small, () => ingest(folder, large));
    const ratio = (median(secondsIn(tenfold)) / median(secondsIn(once))).toFixed(1);
    console.log(
      `  ${spread(secondsIn(tenfold), "s")} against ${spread(secondsIn(once), "s")}: ${ratio} times the time`,
    );
    const peaks = tenfold.map((run) => run.peakMiB);
    console.log(`  peak memory: ${spread(peaks, "MiB", 0)}`);
  },
  async load() {
    const workload = await workloadOf(5 * COPIES);
    const half = workload.bytes / (await ingest(folder, workload)).seconds / 2;
    for (const hasRunaway of [false, true]) {
      const runs = [];
      for (let run = 0; run < RUNS; run++)
        runs.push(await runSteadyLoad(folder, workload, { bytesPerSecond: half, hasRunaway }));
      console.log(
        `  at half of peak, ${(half / 1e6).toFixed(0)} MB a second${hasRunaway ? ", with a rule that runs away" : ""}:`,
      );
      for (const name of ["exports", "lists", "verdicts"] as const) {
        const at = (share: number): number[] => runs.map((run) => quantile(run[name], share) * 1000);
        console.log(`    ${name}: median ${spread(at(0.5), "ms", 0)}, 99th percentile ${spread(at(0.99), "ms", 0)}`);
      }
    }
  },
  async plumbing() {
    const workload = writePlumbing(join(folder, "plumbing"), 40 * COPIES);
    console.log(`  ${count(workload.spans)} spans, ${count(workload.sessions)} sessions`);
    const results = await inTurns(workload, () => runBareStore(folder, workload));
    race("bare store", results);
    const micros = results[0].map((run) => (run.cpuSeconds * 1e6) / workload.spans);
    console.log(
      `  for each span: ${spread(micros, "µs of CPU", 0)}, ${((await bytesOnDisk(folder)) / workload.spans).toFixed(0)} bytes of disk`,
    );
  },
  async long() {
    const script = fileURLToPath(new URL("long-session.ts", import.meta.url));
    const run = (turns: number, quietPeriod: string): Record<string, number> =>
      JSON.parse(
        execFileSync(process.execPath, ["--import", "tsx", script, folder, `${turns}`, quietPeriod], {
          encoding: "utf8",
        }),
      );
    for (const quietPeriod of ["1s", "2m"]) {
      const [short, long] = [run(200, quietPeriod), run(2000, quietPeriod)];
      console.log(`  2,000 turns against 200, with a quiet period of ${quietPeriod}:`);
      for (const [name, value] of Object.entries(long)) {
        console.log(
          `    ${name}: ${+value.toFixed(2)} against ${+(short[name] ?? 0).toFixed(2)}, ${(value / (short[name] ?? 0)).toFixed(1)} times`,
        );
      }
    }
  },
  async verdicts() {
    for (const sessions of [200_010, 2_000_010]) {
      await seedFolder(folder, sessions);
      console.log(`  ${count(sessions * SIGNALS)} verdicts:`);
      for (const [name, [first = 0, ...later]] of Object.entries(await timeReads(folder, sessions, 2 * RUNS))) {
        console.log(`    ${name}: ${spread(later, "s")}; the first after a start ${first.toFixed(2)} s`);
      }
    }
  },
  async start() {
    const times = await runStartUp(folder);
    const [bare = 0] = times.values();
    for (const [name, seconds] of times) {
      console.log(`  ${name}: ${(seconds * 1000).toFixed(0)} ms, ${(seconds / bare).toFixed(1)} times bare Node`);
    }
  },
};

try {
  console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, on ${WORKLOAD_NAME}`);
  for (const name of positionals.length ? positionals : Object.keys(PARTS)) {
    const part = PARTS[name];
    if (!part) throw new Error(`There is no part "${name}". Choose from ${Object.keys(PARTS).join(", ")}.`);
    console.log(name);
    await part();
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
