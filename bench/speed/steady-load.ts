/** How the server answers while traffic comes at a set rate, whether or not earlier requests have been answered. */
import { setTimeout as sleep } from "node:timers/promises";
import { postOtlp, signalOf } from "../../test/support/server.js";
import { turns } from "../../test/support/traffic.js";
import { exportFile, secondsOf } from "./measure.js";
import { clearData, type Product, withProduct } from "./product.js";
import type { Workload } from "./workload.js";

const QUIET_MS = 5000;
const PROBE_EVERY_MS = 2000;
/** It takes its whole time limit on every fifth probe. */
const RUNAWAY = signalOf({
  id: "zz-runaway",
  scope: 'id.matches("^probe-[0-9]*[05]$")',
  detector: { rule: `conforms("${"a".repeat(60)}!", {"pattern": "^(a+)+$"})` },
});

/** In seconds. */
export interface Latencies {
  exports: number[];
  lists: number[];
  /** From the end of a session's quiet period to its verdicts. */
  verdicts: number[];
}

/** Starts `work` at even gaps, and gives what each call gives. */
function every<Result>(gapMs: number, times: number, work: (index: number) => Promise<Result>): Promise<Result[]> {
  return Promise.all(Array.from({ length: times }, (_, index) => sleep(index * gapMs).then(() => work(index))));
}

async function verdictDelay({ url, api }: Product, id: string): Promise<number> {
  await postOtlp(url, turns({ session: id, atMs: Date.now() - 1000 }));
  await sleep(QUIET_MS);
  return secondsOf(async () => {
    while (!(await api.getSessionVerdicts({ id })).verdicts.length) await sleep(100);
  });
}

export function runSteadyLoad(
  folder: string,
  workload: Workload,
  { bytesPerSecond, hasRunaway }: { bytesPerSecond: number; hasRunaway: boolean },
): Promise<Latencies> {
  clearData(folder);
  const { files } = workload;
  const signals = [...workload.signals, ...(hasRunaway ? [RUNAWAY] : [])];
  const totalMs = (workload.bytes / bytesPerSecond) * 1000;
  const probes = Math.ceil(totalMs / PROBE_EVERY_MS);
  return withProduct({ folder, signals, settings: `quietPeriod: ${QUIET_MS}ms` }, async (product) => {
    const { url, api } = product;
    const [exports, lists, verdicts] = await Promise.all([
      every(totalMs / files.length, files.length, (index) => secondsOf(() => exportFile(url, files[index] ?? ""))),
      every(PROBE_EVERY_MS, probes, () => secondsOf(() => api.listSignals())),
      every(PROBE_EVERY_MS, probes, (index) => verdictDelay(product, `probe-${index}`)),
    ]);
    await api.flush();
    const seen = (await api.listSignals()).signals[0]?.sessions.seen;
    if (seen !== workload.sessions + probes) throw new Error(`The server counted ${seen} sessions.`);
    return { exports, lists, verdicts };
  });
}
