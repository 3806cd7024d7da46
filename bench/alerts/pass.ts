/** npx tsx bench/alerts/pass.ts [VERDICTS]: times alert passes over 50 signals and 30 days of stored verdicts. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { createAlertWorker } from "../../src/alerts/worker.js";
import type { Pipeline } from "../../src/detectors/pipeline.js";
import { SignalDefinition } from "../../src/schemas/signal.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { openServer } from "../../src/server/server.js";
import { recordChange } from "../../src/signal-store/changes.js";
import { listSignals } from "../../src/signal-store/signals.js";
import { table } from "./report.js";
import { median } from "./trials.js";

const [SIGNALS, DAYS, RUNS, TARGET_SECONDS] = [50, 30, 3, 5];
const verdicts = Number(process.argv[2] ?? 10_000_000);
const sessionsPerDay = Math.ceil(verdicts / SIGNALS / DAYS);
let nowMs = Date.now();

/** Every signal matches 5% of sessions, but the first matches half of them in the last three hours. */
async function fill({ warehouse }: Pipeline): Promise<void> {
  for (let day = DAYS; day > 0; day--) {
    await warehouse.command(
      `INSERT INTO verdicts (signal, version, session, rev, endedMs, sessionId, status, live)
       SELECT concat('signal-', toString(number % ${SIGNALS})), 1, reinterpretAsUUID(sipHash128(endedMs)),
         endedMs * 1000, ${nowMs - day * DAY_MS} + intDiv(intDiv(number, ${SIGNALS}) * ${DAY_MS}, ${sessionsPerDay}) AS endedMs,
         toString(endedMs),
         if(cityHash64(number, ${day}) % 100 < if(number % ${SIGNALS} = 0 AND endedMs > ${nowMs - 3 * HOUR_MS}, 50, 5),
            'match', 'no_match'), true
       FROM numbers(${sessionsPerDay * SIGNALS})`,
    );
  }
}

async function time(name: string, work: () => Promise<unknown>): Promise<string[]> {
  const [wall, cpu]: [number[], number[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    const [startMs, usage] = [performance.now(), process.cpuUsage()];
    await work();
    const { user, system } = process.cpuUsage(usage);
    wall.push((performance.now() - startMs) / 1000);
    cpu.push((user + system) / 1e6);
  }
  if (median(wall) > TARGET_SECONDS) process.exitCode = 1;
  return [name, median(wall).toFixed(2), median(cpu).toFixed(2)];
}

const dataDir = mkdtempSync(join(tmpdir(), "signals-bench-"));
const signals = Array.from({ length: SIGNALS }, (_, index) =>
  SignalDefinition.parse({
    id: `signal-${index}`,
    name: "A signal",
    definition: "It fails.",
    detector: { rule: "false" },
  }),
);
const log = pino({ level: "error" });
const server = await openServer({ dataDir, port: 0, grpcPort: null, jobs: false, signals, log, now: () => nowMs });
try {
  const { pipeline } = server.context;
  if (!pipeline) throw new Error("Embedded mode always has a pipeline.");
  const { store } = pipeline;
  await fill(pipeline);
  let worker = createAlertWorker(pipeline);
  const rows = [
    await time("The first after a start, with no checkpoint", async () => {
      await store.db.updateTable("alertStates").set({ checkpoint: null }).execute();
      worker = createAlertWorker(pipeline);
      await worker.pass();
    }),
    await time("When a bucket has closed", async () => {
      nowMs += 5 * MINUTE_MS;
      await store.transaction((tx) => recordChange(tx, { fromMs: nowMs - HOUR_MS, nowMs }));
      await worker.pass();
    }),
    await time("When nothing has changed", () => worker.pass()),
  ];
  const firing = (await listSignals(store.db)).filter((signal) => signal.incidentId).map((signal) => signal.id);
  if (firing.join() !== "signal-0") throw new Error(`Only signal-0 should fire, but these do: ${firing.join()}`);
  console.log(`${(sessionsPerDay * DAYS * SIGNALS).toLocaleString("en-US")} verdicts, median of ${RUNS} runs\n`);
  console.log(table(["Pass", "Seconds", "CPU seconds"], rows));
} finally {
  await server.close();
  rmSync(dataDir, { recursive: true, force: true });
}
