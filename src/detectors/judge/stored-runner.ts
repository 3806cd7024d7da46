/** For a preview and a backfill's plan: a definition's judge on stored sessions, outside the judge queue. */

import type { Pipeline } from "../../ingest/pipeline.js";
import { InputError } from "../../schemas/errors.js";
import type { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import type { Outcome } from "../../schemas/verdict.js";
import { readAnswers } from "../../signal-store/judges/answers.js";
import { findSignal } from "../../signal-store/signals/signals.js";
import { checkDefinition, runDetector, unevaluated } from "../threads/run.js";
import { outcomeOfAnswer } from "./answer.js";
import { paidJudgeOf, UNSAVED } from "./paid-judge.js";
import { createPatience } from "./patience.js";
import { NO_JUDGE_SETTINGS } from "./question.js";

export interface StoredRunner {
  /** Never `pending`. A judge's answer counts against the budget, and is kept for the version that is applied later. */
  run(sessionKey: string, session: Session): Promise<Outcome>;
  /** What `run` would ask of a judge. The cost is null if the model's price is unknown. */
  estimate(sessionKey: string, session: Session): Promise<{ calls: number; costUsd: number | null }>;
}

const FREE = { calls: 0, costUsd: 0 };

/** For any kind of detector. Give `version` if the definition is an applied one. `signal` ends the work. */
export async function createStoredRunner(
  pipeline: Pipeline,
  definition: SignalDefinition,
  { version = UNSAVED, signal }: { version?: number; signal?: AbortSignal } = {},
): Promise<StoredRunner> {
  await checkDefinition(definition);
  const sampled = { ...definition, id: (await findSignal(pipeline.store.db, definition.id))?.key ?? definition.id };
  const evaluate = async (session: Session): Promise<Outcome> =>
    (await runDetector(sampled, [session], { signal }))[0] ?? unevaluated("it gave no answer");
  if (!definition.detector?.judge) return { run: (_, session) => evaluate(session), estimate: async () => FREE };
  const judge = paidJudgeOf(pipeline, definition, version);
  if (!judge || !pipeline.config.judge) throw new InputError(NO_JUDGE_SETTINGS);
  const patiently = createPatience(pipeline.config.judge.concurrency);
  const earlier = async (key: string) => (await readAnswers(pipeline.store.db, definition.id, [key])).get(key);
  return {
    async run(sessionKey, session) {
      const outcome = await evaluate(session);
      if (outcome.status !== "pending") return outcome;
      const question = judge.questionOf(session);
      const answer = judge.recall(question, await earlier(sessionKey));
      return answer ? outcomeOfAnswer(answer, session) : patiently(session, () => judge.ask(question, sessionKey));
    },
    async estimate(sessionKey, session) {
      if ((await evaluate(session)).status !== "pending") return FREE;
      const question = judge.questionOf(session);
      const isPaid = judge.recall(question, await earlier(sessionKey));
      return isPaid ? FREE : { calls: 1, costUsd: judge.estimateUsd(question) };
    },
  };
}
