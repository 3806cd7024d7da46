import { createHash } from "node:crypto";
import { InputError, messageOf } from "../schemas/errors.js";
import type { Session } from "../schemas/session.js";
import { type DetectorKind, detectorKindOf, type SignalDefinition, samplingOf } from "../schemas/signal.js";
import { type Outcome, outcomeOf } from "../schemas/verdict.js";
import { decideAll, decideOne, type Stage } from "./batch.js";
import { unfitOutcome } from "./judge/question.js";
import { compileMetric } from "./metric.js";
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

export interface RunOptions {
  ignoreSampling?: boolean;
}

/** It runs on the calling thread. A server uses `threads/run.ts`. */
export interface CompiledSignal {
  definition: SignalDefinition;
  /** Never throws: a failure is an `error` outcome. A judge's outcome is `pending` until its model is asked. */
  evaluate(session: Session, options?: RunOptions): Outcome;
  /** The same outcomes, in order, at less cost. */
  evaluateAll(sessions: Session[], options?: RunOptions): Outcome[];
}

type Detect = Omit<Stage<Outcome>, "failure">;

const DETECTOR_KINDS: Record<DetectorKind, (definition: SignalDefinition) => Detect | Promise<Detect>> = {
  rule: ({ detector }) => ({ decide: compileRule(detector?.rule ?? "") }),
  script: async ({ detector }) => {
    if (detector?.source === undefined) {
      throw new InputError("the script's text is missing. Use `signals apply`, or send it as detector.source.");
    }
    const { compileScript } = await import("./script/script.js");
    return compileScript(detector.script ?? "", detector.source);
  },
  judge: () => ({ decide: (session) => unfitOutcome(session) ?? outcomeOf("pending") }),
  metric: ({ detector }) => ({ decide: compileMetric(detector?.metric ?? "") }),
  none: () => ({ decide: () => outcomeOf("no_match") }),
};

/** A repeatable number in [0, 1) for the given words. */
export function drawOf(...words: string[]): number {
  return createHash("sha256").update(words.join("|")).digest().readUIntBE(0, 6) / 2 ** 48;
}

async function underKey<Result>(path: string[], compile: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await compile();
  } catch (error) {
    throw error instanceof InputError ? new DefinitionError(path, error.message) : error;
  }
}

/** These keys speak of sessions that match, and a metric has no answer for one session alone. */
function checkMetricKeys({ alert, examples }: SignalDefinition): void {
  const instead = "For a fixed limit, write a rule such as costUsd > 0.5.";
  if (alert.above !== undefined) throw new DefinitionError(["alert", "above"], `a metric has no ceiling. ${instead}`);
  if (examples.length) throw new DefinitionError(["examples"], `a metric gives a number, not a match. ${instead}`);
}

/** Throws `DefinitionError` if the scope, the detector or `replay.expect` has a mistake. */
export async function compileSignal(definition: SignalDefinition): Promise<CompiledSignal> {
  const { id, scope, replay } = definition;
  const kind = detectorKindOf(definition);
  if (kind === "metric") checkMetricKeys(definition);
  const isInScope = await underKey(["scope"], () => (scope ? compileCondition(scope) : () => true));
  const detector = await underKey(["detector", kind], () => DETECTOR_KINDS[kind](definition));
  await underKey(["replay", "expect"], () => replay.expect && compileCondition(replay.expect));
  const failureOf = (part: string) => (error: unknown) =>
    outcomeOf("error", reasonLine(`The ${part} failed: ${messageOf(error)}`));
  const filterAt = (share: number): Stage<Outcome | undefined> => ({
    failure: failureOf("scope"),
    decide(session) {
      if (!isInScope(session)) return outcomeOf("out_of_scope");
      return share < 1 && drawOf(id, session.id) >= share ? outcomeOf("not_sampled") : undefined;
    },
  });
  const [sampled, unsampled] = [filterAt(samplingOf(definition)), filterAt(1)];
  const detecting = { ...detector, failure: failureOf(kind) };
  return {
    definition,
    evaluate: (session, options) =>
      decideOne(options?.ignoreSampling ? unsampled : sampled, session) ?? decideOne(detecting, session),
    evaluateAll(sessions, options) {
      const filtered = decideAll(options?.ignoreSampling ? unsampled : sampled, sessions);
      const open = sessions.filter((_, index) => !filtered[index]);
      const detected = decideAll(detecting, open).values();
      return filtered.flatMap((outcome) => outcome ?? detected.next().value ?? []);
    },
  };
}
