import type { Pipeline } from "../ingest/pipeline.js";
import { messageOf } from "../schemas/errors.js";
import { type Outcome, outcomeOf } from "../schemas/verdict.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { type CompiledSignal, compileSignal } from "./compile.js";

type Evaluator = Pick<CompiledSignal, "evaluate" | "evaluateAll">;

/** Old versions stay too: a slow evaluation may still hold one, and there is one per edit, not one per session. */
const caches = new WeakMap<Pipeline["store"], Map<string, Promise<Evaluator>>>();

/** Compiles each detector version once. One that no longer compiles gives error verdicts, and stops no other. */
export function evaluatorOf({ store }: Pipeline, signal: StoredSignal): Promise<Evaluator> {
  const cache = caches.get(store) ?? new Map<string, Promise<Evaluator>>();
  caches.set(store, cache);
  const key = `${signal.id}@${signal.detectorVersion}`;
  const evaluator =
    cache.get(key) ??
    compileSignal(signal.definition).catch((error: unknown): Evaluator => {
      const evaluate = (): Outcome => outcomeOf("error", messageOf(error));
      return { evaluate, evaluateAll: async (sessions) => sessions.map(evaluate) };
    });
  cache.set(key, evaluator);
  return evaluator;
}
