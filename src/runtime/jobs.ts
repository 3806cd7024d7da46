import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Role } from "../schemas/config/cluster.js";
import { messageOf, UpgradingError } from "../schemas/errors.js";
import { SECOND_MS } from "../schemas/time.js";
import { type Backoff, backoffMs } from "./backoff.js";

/** Background work. Any number of processes may run it at once. */
export interface Job {
  name: string;
  role: Role;
  /** The pause after a run. */
  everyMs: number;
  /** Gives true when more is waiting, to be run again with no pause. */
  run(): Promise<unknown>;
}

const RETRY: Backoff = { firstMs: SECOND_MS / 2, longestMs: 10 * SECOND_MS };

async function repeat(job: Job, log: Logger, signal: AbortSignal): Promise<void> {
  for (let failures = 0; !signal.aborted; ) {
    let pauseMs = job.everyMs;
    try {
      if ((await job.run()) === true) pauseMs = 0;
      failures = 0;
    } catch (error) {
      if (signal.aborted) return;
      pauseMs = backoffMs(++failures, RETRY);
      if (!(error instanceof UpgradingError))
        log.error({ job: job.name, cause: messageOf(error).slice(0, 500) }, "a job failed, and will be tried again");
    }
    await (pauseMs ? sleep(pauseMs, undefined, { signal }).catch(() => undefined) : setImmediate());
  }
}

/** Gives a function that stops the jobs and waits for the runs under way. */
export function startJobs(jobs: Job[], log: Logger): () => Promise<void> {
  const stops = jobs.map((job) => {
    const controller = new AbortController();
    const loop = repeat(job, log, controller.signal);
    return (): Promise<void> => {
      controller.abort();
      return loop;
    };
  });
  return async () => {
    await Promise.all(stops.map((stop) => stop()));
  };
}
