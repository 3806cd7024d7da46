/** Decides whether an answer passes a case. Promotion uses it too, on what production did. */
import type { Redactor } from "../../collector/redaction/redactor.js";
import { compileCondition } from "../../detectors/compile.js";
import type { Runner } from "../../detectors/judge/direct.js";
import type { AcceptedAnswer, AgentAnswer, Case, ToolExchange } from "../../schemas/case.js";
import { messageOf } from "../../schemas/errors.js";
import type { CaseRun } from "../../schemas/evidence.js";
import type { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import type { Occurrence } from "../../schemas/verdict.js";
import { amount, unitOf } from "../../text/metric.js";
import { isAccepted } from "../dataset.js";
import { fingerprintOf, scrubAnswer, scrubInput } from "../scrub.js";
import { DETECTOR_MATCH, EXPECTATION_FAILED, OUTPUT_MISMATCH } from "./failures.js";
import { isAnswered, type Settled } from "./recorded-tools.js";
import { type Replayed, toSession } from "./to-session.js";

export type Scored = Pick<Case, "id" | "suite" | "input" | "baseline" | "expect">;
export type Answered = AgentAnswer & Partial<Pick<Settled, "unexplained">>;
export type Scorer = (subject: Scored, answer: Answered) => Promise<CaseRun>;

interface Problem {
  status: "failed" | "inconclusive";
  errorClass: string;
  message: string;
  detail?: string;
}

const failed = (errorClass: string, message: string, detail?: string): Problem => ({
  status: "failed",
  errorClass,
  message,
  detail,
});
const inconclusive = (errorClass: string, message: string, detail?: string): Problem => ({
  ...failed(errorClass, message, detail),
  status: "inconclusive",
});

const OUT_OF_SCOPE = "The agent did nothing that the signal's scope covers, so the detector was not put to the test.";
const NO_ANSWER_HELP = 'The last text for the user is read from "output" in a JSON answer, or else from the spans.';

/** The tool calls and texts of an answer, as a reviewer reads and compares them. */
export function transcriptOf({ output, messages = [], toolCalls = [] }: AgentAnswer): string {
  const lines = [...toolCalls, undefined].flatMap((call, index) => {
    const said = messages.filter(({ afterCalls = 0 }) => Math.min(afterCalls, toolCalls.length) === index);
    const reply = call && (call.error ? `error: ${call.error}` : (JSON.stringify(call.result) ?? "no answer"));
    const called = call ? [`→ ${call.name}(${JSON.stringify(call.arguments) ?? ""})\n← ${reply}`] : [];
    return [...said.map(({ content }) => content), ...called];
  });
  return [...lines, output].filter(Boolean).join("\n\n");
}

/** What a reviewer accepts of an answer: the last text, and the calls that led to it. */
function acceptable({ output }: Session, { toolCalls = [] }: AgentAnswer): AcceptedAnswer {
  return { output, toolCalls: toolCalls.map((call) => ({ name: call.name, arguments: call.arguments })) };
}

/** An error is a cause of its own. Other evidence is the model's wording, which must not split a group. */
function causeOf({ seq }: Occurrence, { toolCalls, modelCalls }: Session): string | undefined {
  const tool = toolCalls.find((call) => call.seq === seq);
  return tool?.failed ? `${tool.name}: ${tool.error}` : modelCalls.find((call) => call.seq === seq)?.error;
}

function unanswered(call: ToolExchange | undefined): Problem | undefined {
  const help = `Its arguments were ${JSON.stringify(call?.arguments)}. Answer it with a stub, or add it to the case's toolResults.`;
  return call && inconclusive("UnansweredToolCall", `No recording or stub answers this call of ${call.name}.`, help);
}

function unmetRule(rule: string | undefined, turn: Session): Problem | undefined {
  try {
    return !rule || compileCondition(rule)(turn) ? undefined : failed(EXPECTATION_FAILED, rule);
  } catch (error) {
    return inconclusive("ExpectationError", messageOf(error), rule);
  }
}

/** A person writes the expected text as it is said, and an accepted variation has it scrubbed. */
function wrongOutput(expected: string | undefined, said: string, scrubbed: string): Problem | undefined {
  if (expected !== "" && !said.trim()) return failed("NoAnswer", "The agent said nothing.", NO_ANSWER_HELP);
  return expected === undefined || expected === said || expected === scrubbed
    ? undefined
    : failed(OUTPUT_MISMATCH, "The text is not the expected one.");
}

const NOT_REPORTED_HELP =
  "Export the agent's spans with their token counts, or give costUsd and modelCalls in its answer.";

function overLimit(
  { name, detector, replay }: SignalDefinition,
  { expect }: Scored,
  value: number,
): Problem | undefined {
  const metric = detector?.metric ?? "";
  if (expect.atMost === undefined) {
    return expect.rule || replay.expect
      ? undefined
      : inconclusive("NoLimit", "A case of a metric needs expect.atMost.");
  }
  // An agent that does not report its usage would pass at any cost.
  if (value === 0 && /costUsd|Tokens/.test(metric))
    return inconclusive("NotReported", `${metric} is 0.`, NOT_REPORTED_HELP);
  const [actual, limit] = [value, expect.atMost].map((one) => amount(one, unitOf(metric)));
  return value > expect.atMost
    ? failed(DETECTOR_MATCH, name, `${metric} is ${actual}, over the limit of ${limit}.`)
    : undefined;
}

/**
 * The detector sees redacted text, as in production, and so does a judge's provider. Expectations see what was really
 * said, or none could name an address or a number. Without a signal, only the case's own `expect` decides.
 */
export function createScorer(
  signal: SignalDefinition | undefined,
  detect: Runner | undefined,
  redactor: Redactor,
): Scorer {
  const scope = signal?.scope ? compileCondition(signal.scope) : () => true;

  /** Earlier turns can keep a session in scope while the agent avoids the matter in this one. */
  function isDodged({ id, input, baseline }: Scored, turn: Session): boolean {
    try {
      return !scope(turn) && (!baseline || scope(toSession(id, input, baseline).turn));
    } catch {
      // A scope that needs the earlier turns has already held for the whole session.
      return false;
    }
  }

  async function detected(subject: Scored, { whole, turn, firstNewSeq }: Replayed): Promise<Problem | undefined> {
    if (!signal || !detect) return undefined;
    const metric = signal.detector?.metric;
    const { status, reason, occurrences, value } = await detect(metric ? turn : whole);
    if (status === "out_of_scope") return inconclusive("OutOfScope", OUT_OF_SCOPE, signal.scope);
    if (status !== "match" && status !== "no_match") return inconclusive("DetectorError", reason);
    if (metric) return overLimit(signal, subject, value ?? 0);
    const found = occurrences.find(({ seq }) => seq === null || seq >= firstNewSeq);
    if (found) return failed(DETECTOR_MATCH, causeOf(found, whole) || signal.name, reason || found.summary);
    // A judge names one step only, so a match on an earlier turn says nothing about this one.
    if (status === "match" && signal.detector?.judge)
      return inconclusive("EarlierMatch", "The judge matched an earlier turn.", reason);
    return isDodged(subject, turn) ? inconclusive("OutOfScope", OUT_OF_SCOPE, signal.scope) : undefined;
  }

  return async (subject, answer) => {
    const { id, input, expect } = subject;
    const { turn } = toSession(id, input, answer);
    const scrubbed = scrubAnswer(redactor, answer);
    const replayed = toSession(id, scrubInput(redactor, input), scrubbed);
    const given = acceptable(replayed.turn, scrubbed);
    const fingerprint = fingerprintOf(acceptable(turn, answer), given);
    const shown = { output: transcriptOf(scrubbed), answer: given, fingerprint };
    // The same words can cost more the next time.
    if (!signal?.detector?.metric && isAccepted(expect, given)) return { status: "passed", ...shown };
    const problem =
      unanswered(scrubbed.toolCalls?.find((call) => !isAnswered(call))) ??
      (await detected(subject, replayed)) ??
      unanswered(answer.unexplained) ??
      unmetRule(signal?.replay.expect, turn) ??
      unmetRule(expect.rule, turn) ??
      wrongOutput(expect.output, turn.output, given.output);
    if (!problem) return { status: "passed", ...shown };
    const { status, ...failure } = problem;
    return { status, failure: { assertion: signal?.id ?? subject.suite, ...failure }, ...shown };
  };
}
