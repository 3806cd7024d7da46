/** How a server runs users' detectors: never on the thread that serves requests. */
import type { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { type Outcome, outcomeOf } from "../../schemas/verdict.js";
import { compileSignal, DefinitionError, type RunOptions } from "../compile.js";
import { halving, inThread, type ThreadOptions } from "./pool.js";

/** Throws `DefinitionError` for a mistake. Compiling runs nothing of the user's, unless it loads a script. */
export async function checkDefinition(definition: SignalDefinition): Promise<void> {
  if (definition.detector?.source === undefined) return void (await compileSignal(definition));
  const mistake = await inThread("check", definition);
  if (mistake) throw new DefinitionError(mistake.path, mistake.problem);
}

export const unevaluated = (cause: string): Outcome =>
  outcomeOf("error", `The session could not be evaluated: ${cause}.`);

/** Examples decide no outcome, and can be large. */
export const forThread = (definition: SignalDefinition): SignalDefinition => ({ ...definition, examples: [] });

/** For each session, the outcome of each definition. It rejects only when `signal` is aborted. */
export function runDetectors(
  definitions: SignalDefinition[],
  sessions: Session[],
  { lane, signal, ...options }: RunOptions & ThreadOptions = {},
): Promise<Outcome[][]> {
  return halving(
    sessions,
    (some) => inThread("run", { definitions: definitions.map(forThread), sessions: some, options }, { lane, signal }),
    (_, cause) => definitions.map(() => unevaluated(cause)),
  );
}

/** The outcome for each session. */
export async function runDetector(
  definition: SignalDefinition,
  sessions: Session[],
  options?: RunOptions & ThreadOptions,
): Promise<Outcome[]> {
  return (await runDetectors([definition], sessions, options)).flat();
}
