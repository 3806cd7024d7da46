/** A signal's judge on a server, where every answer is kept and every request counts against the day's budget. */

import type { Pipeline } from "../../ingest/pipeline.js";
import type { JudgeSettings } from "../../schemas/config/judge.js";
import type { Session } from "../../schemas/session.js";
import type { JudgeDetector, SignalDefinition } from "../../schemas/signal.js";
import { type AnswerRow, saveAnswer } from "../../signal-store/judges/answers.js";
import { addSpend, readSpend } from "../../signal-store/judges/limits.js";
import { dollars } from "../../text/figures.js";
import { createEndpoint, type Failure, type Reply } from "./endpoint.js";
import { costOf, expectedUsage, noPriceProblem } from "./price.js";
import { createQuestioner, type Question } from "./question.js";

/** The version of a definition that has not been applied. */
export const UNSAVED = 0;

export interface PaidJudge {
  questionOf(session: Session): Question;
  /** The answer among a session's earlier ones that still holds, if any does. */
  recall(question: Question, earlier: AnswerRow[] | undefined): AnswerRow | undefined;
  /** What asking is likely to cost. Null if the model's price is unknown. */
  estimateUsd(question: Question): number | null;
  ask(question: Question, sessionKey: string, stop?: AbortSignal): Promise<Reply>;
}

interface Options {
  definition: SignalDefinition;
  version: number;
  judge: JudgeDetector;
  settings: JudgeSettings;
}

function createPaidJudge({ store, now }: Pipeline, { definition, version, judge, settings }: Options): PaidJudge {
  const { id: signalId, examples } = definition;
  const { model, dailyBudgetUsd } = judge;
  const send = createEndpoint(settings);

  /** Books the most that a request can cost before it is sent, so that requests in flight cannot pass the budget. */
  async function reserve(costUsd: number | null, atMs: number): Promise<Failure | undefined> {
    if (costUsd === null && dailyBudgetUsd !== undefined) {
      return { cause: "configuration", problem: noPriceProblem(model) };
    }
    return store.transaction(async (tx) => {
      const spentUsd = (await readSpend(tx, atMs)).get(signalId)?.costUsd ?? 0;
      if (dailyBudgetUsd !== undefined && (dailyBudgetUsd === 0 || spentUsd + (costUsd ?? 0) > dailyBudgetUsd)) {
        const problem = `The judge's daily budget of ${dollars(dailyBudgetUsd)} is used up. It starts again at 00:00 UTC.`;
        return { cause: "budget", problem };
      }
      await addSpend(tx, signalId, { calls: 0, costUsd: costUsd ?? 0 }, atMs);
      return undefined;
    });
  }

  return {
    questionOf: createQuestioner(judge, examples, settings),
    estimateUsd: (question) => costOf(model, expectedUsage(question), settings),
    recall({ requestHash, conversationHash }, earlier = []) {
      // Editing the examples or the settings makes no new version, so this version's verdicts stand. Errors do not.
      const stands = (row: AnswerRow): boolean =>
        version !== UNSAVED && row.version === version && row.conversationHash === conversationHash;
      return (
        earlier.find((row) => stands(row) && row.status !== "error") ??
        earlier.find((row) => row.requestHash === requestHash)
      );
    },
    async ask(question, sessionKey, stop) {
      const atMs = now();
      const expected = expectedUsage(question);
      const reservedUsd = costOf(model, { ...expected, outputTokens: settings.maxOutputTokens }, settings);
      const failure = await reserve(reservedUsd, atMs);
      if (failure) return { failure };
      const attempt = await send(question, stop);
      const costUsd = (costOf(model, attempt.usage ?? expected, settings) ?? 0) - (reservedUsd ?? 0);
      await store.transaction(async (tx) => {
        await addSpend(tx, signalId, { calls: Number("answer" in attempt), costUsd }, atMs);
        if (!("answer" in attempt)) return;
        const { requestHash, conversationHash } = question;
        const place = { sessionKey, signalId, version, requestHash, conversationHash };
        await saveAnswer(tx, { ...place, ...attempt.answer, createdMs: now() });
      });
      return attempt;
    },
  };
}

/** Undefined unless the detector is a judge and the server has judge settings. */
export function paidJudgeOf(pipeline: Pipeline, definition: SignalDefinition, version: number): PaidJudge | undefined {
  const judge = definition.detector?.judge;
  const settings = pipeline.config.judge;
  return judge && settings && createPaidJudge(pipeline, { definition, version, judge, settings });
}
