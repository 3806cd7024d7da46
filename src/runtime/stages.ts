/** How long each stage of the pipeline takes in this process. */
import { Histogram } from "prom-client";

export const stageSeconds = new Histogram({
  name: "signals_stage_seconds",
  help: "Time that one request or one batch spent in a stage of the pipeline, waits included.",
  labelNames: ["stage"],
  buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 1, 5, 30],
  registers: [],
});

export async function timed<Result>(stage: string, work: () => Result | Promise<Result>): Promise<Result> {
  const stop = stageSeconds.startTimer({ stage });
  try {
    return await work();
  } finally {
    stop();
  }
}
