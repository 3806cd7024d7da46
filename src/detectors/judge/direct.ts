/** Runs a signal on sessions in hand, with no server and no store. */
import type { JudgeSettings } from "../../schemas/config/judge.js";
import { InputError } from "../../schemas/errors.js";
import type { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import type { Outcome } from "../../schemas/verdict.js";
import { compileSignal } from "../compile.js";
import { createPatience } from "./patience.js";
import { createQuestioner, NO_JUDGE_SETTINGS } from "./question.js";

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
  const patiently = createPatience(settings.concurrency);
  return async (session) => {
    const outcome = evaluate(session, { ignoreSampling: true });
    return outcome.status === "pending" ? patiently(session, () => ask(questionOf(session))) : outcome;
  };
}
