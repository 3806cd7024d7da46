/** The detector role as the owner of sessions: it hears of their changes, and evaluates those that are due. */
import { evaluateAll, evaluateDue } from "../../detectors/worker.js";
import { type Job, startJobs } from "../../runtime/jobs.js";
import { SECOND_MS } from "../../schemas/time.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

/** While one batch is in a thread, the other is read or written. */
const BATCHES_AT_ONCE = 2;

export function owner(context: Context): Feature {
  const { queue, stream, roles, log } = context;
  const stopping = new AbortController();
  const run = async (): Promise<boolean> => (await evaluateDue(context, stopping.signal)) > 0;
  const jobs: Job[] = [
    ...Array.from(
      { length: BATCHES_AT_ONCE },
      (): Job => ({ name: "evaluate", role: "detector", everyMs: SECOND_MS / 2, run }),
    ),
    { name: "commit", role: "detector", everyMs: SECOND_MS / 4, run: queue.commit },
  ];
  let leave = async (): Promise<void> => {};
  return {
    // In a cluster, a flush in any process depends on these, so they run for as long as the partitions are held.
    jobs: stream ? [] : jobs,
    async start() {
      if (!stream || !roles.has("detector")) return;
      const [member, stopJobs] = [stream.own(), startJobs(jobs, log)];
      leave = async () => {
        await stopJobs();
        // What cannot be committed now is heard again by the next owner.
        await queue.commit().catch(() => undefined);
        await member.close();
      };
    },
    async stop() {
      stopping.abort();
      await leave();
    },
    async flush(result) {
      result.evaluated += await evaluateAll(context);
    },
  };
}
