import type { Pipeline } from "../../ingest/pipeline.js";
import { createPacer } from "../../runtime/pacing.js";
import { type AnswerRow, adoptAnswers, readAnswers } from "../../signal-store/judges/answers.js";
import { type NewJudgeJob, queueJudgeJobs } from "../../signal-store/judges/queue.js";
import type { StoredSignal } from "../../signal-store/signals/signals.js";
import type { Evaluation } from "../../warehouse/verdicts.js";
import { outcomeOfAnswer } from "./answer.js";
import { paidJudgeOf } from "./paid-judge.js";

interface Options {
  evaluations: Pick<Evaluation, "sessionKey" | "session" | "verdicts">[];
  revision: number;
  /** False to have the answers fetched and kept, with no verdict written when they come. */
  writesVerdict?: boolean;
}

/**
 * Replaces the signal's pending verdicts with answers already paid for, and queues the rest. Call it before the
 * verdicts are written: the judge worker then takes a later revision, so its verdict outranks the pending one.
 */
export async function fillInAnswers(
  pipeline: Pipeline,
  signal: StoredSignal,
  { evaluations, revision, writesVerdict = true }: Options,
): Promise<void> {
  if (!signal.definition.detector?.judge) return;
  const { store } = pipeline;
  const waiting = evaluations.flatMap(({ sessionKey, session, verdicts }) =>
    verdicts
      .filter(({ signalKey, outcome }) => signalKey === signal.key && outcome.status === "pending")
      .map((verdict) => ({ sessionKey, session, verdict })),
  );
  if (!waiting.length) return;
  const judge = paidJudgeOf(pipeline, signal.definition, signal.detectorVersion);
  const keys = waiting.map(({ sessionKey }) => sessionKey);
  const answers = await readAnswers(store.db, signal.id, keys);
  const job = {
    signalId: signal.id,
    version: signal.detectorVersion,
    revision,
    writesVerdict: Number(writesVerdict),
    queuedMs: Date.now(),
  };
  const jobs: NewJudgeJob[] = [];
  const inherited: AnswerRow[] = [];
  const pace = createPacer();
  for (const { sessionKey, session, verdict } of waiting) {
    const earlier = answers.get(sessionKey);
    const answer = earlier && judge?.recall(judge.questionOf(session), earlier);
    if (answer) verdict.outcome = outcomeOfAnswer(answer, session);
    else jobs.push({ ...job, sessionKey, activeMs: session.endedAt.getTime() });
    if (answer && answer.version < signal.detectorVersion) inherited.push(answer);
    await pace();
  }
  if (!jobs.length && !inherited.length) return;
  await store.transaction(async (tx) => {
    await queueJudgeJobs(tx, jobs);
    await adoptAnswers(tx, inherited, signal.detectorVersion);
  });
}
