/** What an evaluating thread can be asked to do. Each takes and gives plain data, and does no I/O. */
import type { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import type { Outcome } from "../../schemas/verdict.js";
import { compileSignal, DefinitionError, type RunOptions } from "../compile.js";
import { evaluate } from "./evaluate.js";
import { evaluatorOf } from "./evaluators.js";

async function check(definition: SignalDefinition): Promise<{ path: string[]; problem: string } | undefined> {
  try {
    await compileSignal(definition);
    return undefined;
  } catch (error) {
    if (error instanceof DefinitionError) return { path: error.path, problem: error.problem };
    throw error;
  }
}

/** For each session, the outcome of each definition. */
async function run(input: {
  definitions: SignalDefinition[];
  sessions: Session[];
  options: RunOptions;
}): Promise<Outcome[][]> {
  const { definitions, sessions, options } = input;
  const columns: Outcome[][] = [];
  for (const definition of definitions) columns.push((await evaluatorOf(definition))(sessions, options));
  return sessions.map((_, index) => columns.flatMap((outcomes) => outcomes[index] ?? []));
}

export const TASKS = { check, run, evaluate };
export type Tasks = typeof TASKS;
