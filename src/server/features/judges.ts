import { createJudgeWorker } from "../../detectors/judge/worker.js";
import { scoreLabels } from "../../feedback/score.js";
import type { Job } from "../../runtime/jobs.js";
import { SECOND_MS } from "../../schemas/time.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function judges(context: Context): Feature {
  const settings = context.config.judge;
  const worker = settings && createJudgeWorker(context, settings);
  const scoring: Job = { name: "labels", role: "detector", everyMs: 3 * SECOND_MS, run: () => scoreLabels(context) };
  const judging: Job | undefined = worker && {
    name: "judge",
    role: "detector",
    everyMs: SECOND_MS,
    run: worker.judgeDue,
  };

  async function scoreAll(): Promise<void> {
    while (await scoreLabels(context));
  }

  return {
    // With two batches at once, one slow answer does not leave the other requests' places empty.
    jobs: judging ? [scoring, judging, judging] : [scoring],
    async flush() {
      await scoreAll();
      if (!worker) return;
      await worker.judgeAll();
      await scoreAll();
    },
    stop: async () => worker?.stop(),
  };
}
