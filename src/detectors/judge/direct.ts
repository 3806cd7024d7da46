/** Runs a signal on sessions in hand, with no server and no store. */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { JudgeSettings } from "../../schemas/config/judge.js";
import { InputError } from "../../schemas/errors.js";
import type { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { SECOND_MS } from "../../schemas/time.js";
import { type Outcome, outcomeOf } from "../../schemas/verdict.js";
import { compileSignal } from "../compile.js";
import { outcomeOfAnswer } from "./answer.js";
import { isPassing, pauseMs } from "./backoff.js";
import type { Failure } from "./endpoint.js";
import { createQuestioner } from "./question.js";

export const NO_JUDGE_SETTINGS =
  "No judge is set up: add a judge section, with its apiKey or baseUrl, to signals.yaml.";

const MAX_ATTEMPTS = 3;
const MAX_WAIT_MS = 30 * SECOND_MS;

/** Never throws, and never gives `pending` or `not_sampled`. It may be called for many sessions at once. */
export type Runner = (session: Session) => Promise<Outcome>;

/** For any kind of detector. Throws `InputError` for a mistake in the definition, or a judge without settings. */
export async function createRunner(definition: SignalDefinition, settings: JudgeSettings | undefined): Promise<Runner> {
  const { evaluate } = await compileSignal(definition);
  const judge = definition.detector?.judge;
  if (!judge) return async (session) => evaluate(session);
  if (!settings) throw new InputError(`The detector of "${definition.id}" is a judge. ${NO_JUDGE_SETTINGS}`);
  const ask = (await import("./endpoint.js")).createEndpoint(settings);
  const questionOf = createQuestioner(judge, definition.examples, settings);
  const limit = pLimit(settings.concurrency);
  /** A wrong key or an empty account fails every session alike. */
  let lasting: Failure | undefined;

  async function askPatiently(session: Session): Promise<Outcome> {
    const question = questionOf(session);
    for (let attempts = 1; ; attempts++) {
      const attempt = lasting ? { failure: lasting } : await ask(question);
      if ("answer" in attempt) return outcomeOfAnswer(attempt.answer, session);
      const { failure } = attempt;
      if (!isPassing(failure)) lasting = failure;
      const waitMs = pauseMs(failure, attempts);
      if (lasting || attempts === MAX_ATTEMPTS || waitMs > MAX_WAIT_MS) return outcomeOf("error", failure.problem);
      await sleep(waitMs);
    }
  }

  return async (session) => {
    const outcome = evaluate(session, { ignoreSampling: true });
    return outcome.status === "pending" ? limit(askPatiently, session) : outcome;
  };
}
