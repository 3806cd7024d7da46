/** What an evaluating thread can be asked to do. Each takes and gives plain data, and does no I/O. */
import { LRUCache } from "lru-cache";
import { messageOf } from "../../schemas/errors.js";
import type { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { type Outcome, outcomeOf } from "../../schemas/verdict.js";
import { type CompiledSignal, compileSignal, DefinitionError, type RunOptions } from "../compile.js";

type Evaluator = CompiledSignal["evaluateAll"];

const compiled = new LRUCache<string, Evaluator>({ max: 2000 });

/** One that no longer compiles gives error verdicts, and stops no other. */
async function evaluatorOf(definition: SignalDefinition): Promise<Evaluator> {
  const text = JSON.stringify(definition);
  try {
    if (!compiled.has(text)) compiled.set(text, (await compileSignal(definition)).evaluateAll);
    return compiled.get(text) as Evaluator;
  } catch (error) {
    return (sessions) => sessions.map(() => outcomeOf("error", messageOf(error)));
  }
}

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

export const TASKS = { check, run };
export type Tasks = typeof TASKS;
