/**
 * One conversation that resends its history, with a turn every three seconds of a simulated clock. It runs as a process of
 * its own, so that its peak memory is its own: long-session.ts FOLDER TURNS QUIET_PERIOD
 */
import { pino } from "pino";
import { createClient } from "../../src/client/client.js";
import { evaluateDue } from "../../src/detectors/worker.js";
import { Config } from "../../src/schemas/config/index.js";
import { HOUR_MS } from "../../src/schemas/time.js";
import type { Context } from "../../src/server/context.js";
import { openServer } from "../../src/server/server.js";
import { postOtlp } from "../../test/support/server.js";
import { longConversation, otlp, turns } from "../../test/support/traffic.js";
import { peakMiB, secondsOf } from "./measure.js";
import { bytesOnDisk, clearData, dataOf } from "./product.js";
import { benchmarkSignals } from "./signals.js";

const GAP_MS = 3000;
const [folder = "", count, quietPeriod] = process.argv.slice(2);

let nowMs = Date.now() - 3 * HOUR_MS;
clearData(folder);
const server = await openServer({
  config: Config.parse({ quietPeriod }),
  dataDir: dataOf(folder),
  signals: benchmarkSignals([]),
  log: pino({ level: "error" }),
  now: () => nowMs,
  port: 0,
  grpcPort: null,
  jobs: false,
});
const context = server.context as Context;
const api = createClient({ url: server.url });

// The first evaluation starts a thread and compiles the rules.
await postOtlp(server.url, turns({ session: "warm-up", atMs: nowMs }));
await api.flush();

let [seconds, evaluations] = [0, 0];
async function passTime(ms: number): Promise<void> {
  nowMs += ms;
  seconds += await secondsOf(async () => {
    evaluations += await evaluateDue(context);
  });
}
for (const spans of longConversation({ session: "long", user: "ann", atMs: nowMs - 100 }, Number(count), GAP_MS)) {
  await postOtlp(server.url, otlp(spans));
  await passTime(GAP_MS);
}
await passTime(HOUR_MS);
const peak = peakMiB(process.pid);
const { messages } = await api.getSession({ id: "long" });
const { verdicts } = await api.getSessionVerdicts({ id: "long" });
if (messages.length !== 2 * Number(count) + 1 || verdicts.some(({ status }) => status === "error")) {
  throw new Error(`The session has ${messages.length} messages, and these verdicts: ${JSON.stringify(verdicts)}`);
}
await server.close();
console.log(
  JSON.stringify({ seconds, evaluations, peakMiB: peak, bytes: await bytesOnDisk(folder, { withStore: false }) }),
);
