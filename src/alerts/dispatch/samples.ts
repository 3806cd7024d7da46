import type { BriefSample, BriefStep } from "../../schemas/api/dispatch.js";
import type { Session } from "../../schemas/session.js";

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
  const messages = session.messages
    .filter(({ role, text, seq }) => matched.has(seq) || (role !== "tool" && text !== ""))
    .map(({ seq, role, text }) => ({ seq, kind: cutMiddle(role, 40), text }));
  const toolCalls = session.toolCalls.map((call) => {
    const outcome = call.failed ? `failed: ${call.error || asText(call.result)}` : `returned ${asText(call.result)}`;
    const text = `${call.name}(${cutMiddle(asText(call.arguments), MAX_ARGUMENTS)}) ${outcome}`;
    return { seq: call.seq, kind: "tool_call", text };
  });
  const modelCalls = session.modelCalls
    .filter(({ failed, seq }) => failed || matched.has(seq))
    .map((call) => {
      const outcome = call.failed ? `failed: ${call.error}` : `finished with "${call.finishReason}"`;
      return { seq: call.seq, kind: "model_call", text: `${call.responseModel || call.requestModel} ${outcome}` };
    });
  const retrievals = session.retrievals.map(({ seq, query, documents }) => {
    return { seq, kind: "retrieval", text: `${query} found ${asText(documents)}` };
  });
  return [...modelCalls, ...messages, ...toolCalls, ...retrievals]
    .sort((a, b) => a.seq - b.seq)
    .map(({ seq, kind, text }) => ({ kind, text: cutMiddle(text, MAX_TEXT), matched: matched.has(seq) }));
}

/** The steps around a session's first occurrence, or its end when the detector points at no step. */
export function excerptOf(session: Session, matchedSeqs: (number | null)[]): Pick<BriefSample, "steps" | "omitted"> {
  const steps = stepsOf(session, new Set(matchedSeqs));
  const first = steps.findIndex(({ matched }) => matched);
  const end = first < 0 ? steps.length : Math.min(steps.length, first + 1 + STEPS_AFTER);
  const start = Math.max(0, end - STEPS_AFTER - STEPS_BEFORE - 1);
  return { steps: steps.slice(start, end), omitted: { before: start, after: steps.length - end } };
}
