import type { BriefSample, BriefStep } from "../../schemas/api/dispatch.js";
import type { Session } from "../../schemas/session.js";
import { threadName } from "../../text/conversation.js";

const STEPS_BEFORE = 14;
const STEPS_AFTER = 5;
const MAX_TEXT = 1200;
const MAX_ARGUMENTS = 500;

/** Keeps both ends, because an error often stands at the end of a long text. */
export function cutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = Math.ceil(length * 0.7);
  return `${text.slice(0, head)} [${text.length - length} characters cut] ${text.slice(head - length)}`.toWellFormed();
}

const asText = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

function stepsOf(session: Session, matched: ReadonlySet<number | null>): BriefStep[] {
  // A tool's answer is shown with its call.
  const messages = [...session.messages, ...session.asides]
    .filter(({ role, text, seq, thread }) => matched.has(seq) || (thread === "main" && role !== "tool" && text !== ""))
    .map((step) => ({ step, kind: cutMiddle(step.role, 40), text: step.text }));
  const toolCalls = session.toolCalls.map((step) => {
    const outcome = step.failed ? `failed: ${step.error || asText(step.result)}` : `returned ${asText(step.result)}`;
    const text = `${step.name}(${cutMiddle(asText(step.arguments), MAX_ARGUMENTS)}) ${outcome}`;
    return { step, kind: "tool_call", text };
  });
  const modelCalls = session.modelCalls
    .filter(({ failed, seq }) => failed || matched.has(seq))
    .map((step) => {
      const outcome = step.failed ? `failed: ${step.error}` : `finished with "${step.finishReason}"`;
      return { step, kind: "model_call", text: `${step.responseModel || step.requestModel} ${outcome}` };
    });
  const retrievals = session.retrievals.map((step) => {
    return { step, kind: "retrieval", text: `${step.query} found ${asText(step.documents)}` };
  });
  const feedback = session.feedback.map((step) => {
    return { step, kind: "feedback", text: `${step.name} = ${step.value} ${step.comment}`.trim() };
  });
  return [...modelCalls, ...messages, ...toolCalls, ...retrievals, ...feedback]
    .sort((a, b) => a.step.seq - b.step.seq)
    .map(({ step, kind, text }) => ({
      kind,
      ...(step.thread !== "main" && { by: cutMiddle(threadName(step), 80) }),
      text: cutMiddle(text, MAX_TEXT),
      matched: matched.has(step.seq),
    }));
}

/** The steps around a session's first occurrence, or its end when the detector points at no step. */
export function excerptOf(session: Session, matchedSeqs: (number | null)[]): Pick<BriefSample, "steps" | "omitted"> {
  const steps = stepsOf(session, new Set(matchedSeqs));
  const first = steps.findIndex(({ matched }) => matched);
  const end = first < 0 ? steps.length : Math.min(steps.length, first + 1 + STEPS_AFTER);
  const start = Math.max(0, end - STEPS_AFTER - STEPS_BEFORE - 1);
  return { steps: steps.slice(start, end), omitted: { before: start, after: steps.length - end } };
}
