import { LRUCache } from "lru-cache";
import { messageOf } from "../../schemas/errors.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { outcomeOf } from "../../schemas/verdict.js";
import { type CompiledSignal, compileSignal } from "../compile.js";

type Evaluator = CompiledSignal["evaluateAll"];

const compiled = new LRUCache<string, Evaluator>({ max: 2000 });

/** One that no longer compiles gives error verdicts, and stops no other. */
export async function evaluatorOf(definition: SignalDefinition): Promise<Evaluator> {
  const text = JSON.stringify(definition);
  try {
    if (!compiled.has(text)) compiled.set(text, (await compileSignal(definition)).evaluateAll);
    return compiled.get(text) as Evaluator;
  } catch (error) {
    return (sessions) => sessions.map(() => outcomeOf("error", messageOf(error)));
  }
}
