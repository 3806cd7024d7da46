import { createHash } from "node:crypto";
import { InputError, messageOf } from "../schemas/errors.js";
import type { Session } from "../schemas/session.js";
import { type DetectorKind, detectorKindOf, type SignalDefinition, samplingOf } from "../schemas/signal.js";
import { type Outcome, outcomeOf } from "../schemas/verdict.js";
import { unfitOutcome } from "./judge/question.js";
import { reasonLine } from "./occurrences.js";
import { compileCondition, compileRule } from "./rule/rule.js";

export { compileCondition };

/** A mistake under one key of a signal's definition. */
export class DefinitionError extends InputError {
  constructor(
    readonly path: string[],
    readonly problem: string,
  ) {
    super(`${path.join(".")}: ${problem}`);
  }
}

export interface CompiledSignal {
  definition: SignalDefinition;
  /** Never throws: a failure is an `error` outcome. A judge's outcome is `pending` until its model is asked. */
  evaluate(session: Session, options?: { ignoreSampling: boolean }): Outcome;
}

type Detect = (session: Session) => Outcome;

const DETECTOR_KINDS: Record<DetectorKind, (definition: SignalDefinition) => Detect | Promise<Detect>> = {
  rule: ({ detector }) => compileRule(detector?.rule ?? ""),
  script: async ({ detector }) => {
    if (detector?.source === undefined) {
      throw new InputError("the script's text is missing. Use `signals apply`, or send it as detector.source.");
    }
    const { compileScript } = await import("./script/script.js");
    return compileScript(detector.script ?? "", detector.source);
  },
  judge: () => (session) => unfitOutcome(session) ?? outcomeOf("pending"),
  none: () => () => outcomeOf("no_match"),
};

/** A repeatable number in [0, 1) for the given words. */
export function lotOf(...words: string[]): number {
  return createHash("sha256").update(words.join("|")).digest().readUIntBE(0, 6) / 2 ** 48;
}

async function underKey<Result>(path: string[], compile: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await compile();
  } catch (error) {
    throw error instanceof InputError ? new DefinitionError(path, error.message) : error;
  }
}

/** Throws `DefinitionError` if the scope, the detector or `replay.expect` has a mistake. */
export async function compileSignal(definition: SignalDefinition): Promise<CompiledSignal> {
  const { id, scope, replay } = definition;
  const kind = detectorKindOf(definition);
  const sampling = samplingOf(definition);
  const isInScope = await underKey(["scope"], () => (scope ? compileCondition(scope) : () => true));
  const detect = await underKey(["detector", kind], () => DETECTOR_KINDS[kind](definition));
  await underKey(["replay", "expect"], () => replay.expect && compileCondition(replay.expect));
  return {
    definition,
    evaluate(session, options) {
      let part = "scope";
      try {
        if (!isInScope(session)) return outcomeOf("out_of_scope");
        const isSampled = sampling === 1 || options?.ignoreSampling || lotOf(id, session.id) < sampling;
        if (!isSampled) return outcomeOf("not_sampled");
        part = kind;
        return detect(session);
      } catch (error) {
        return outcomeOf("error", reasonLine(`The ${part} failed: ${messageOf(error)}`));
      }
    },
  };
}
