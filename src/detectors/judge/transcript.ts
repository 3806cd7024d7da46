/** A session as the judge reads it: one line of JSON for each step, so that no text can pose as anything else. */
import type { Session, Step } from "../../schemas/session.js";
import { threadName } from "../../text/conversation.js";

/** No text is cut shorter than this. If the steps still do not fit, those in the middle are left out. */
const MIN_TEXT_CHARS = 240;
const GAP_LINE_CHARS = 40;

interface Entry {
  step: Step;
  fields: Record<string, string>;
}

const textOf = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/**
 * The conversation, and what its agents did. Side calls and what sub-agents said are left out, since the user saw none
 * of it. So are scores: the judge must not copy an earlier verdict.
 */
export function entriesOf({ messages, toolCalls, modelCalls, retrievals }: Session): Entry[] {
  const spoken = messages.filter(({ text }) => text !== "");
  const broken = modelCalls.filter(({ failed, finishReason }) => failed || /length|filter/.test(finishReason));
  const entries: Entry[] = [
    ...spoken.map((step) => ({ step, fields: { role: step.role, text: step.text } })),
    ...toolCalls.map((step) => {
      const result = textOf(step.result);
      const error = step.failed ? step.error || "failed" : "";
      const fields = { tool: step.name, arguments: textOf(step.arguments), result: result === error ? "" : result };
      return { step, fields: { ...fields, error } };
    }),
    ...retrievals.map((step) => ({
      step,
      fields: { search: step.query, documents: step.documents.map(({ id, content }) => content || id).join("\n\n") },
    })),
    ...broken.map((step) => ({ step, fields: { modelError: step.error || step.finishReason || "failed" } })),
  ];
  return entries.filter(({ step }) => step.thread !== "side").sort((a, b) => a.step.seq - b.step.seq);
}

function cutMiddle(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text.toWellFormed();
  const half = Math.floor(maxChars / 2);
  return `${text.slice(0, half)} [${text.length - 2 * half} characters cut] ${text.slice(-half)}`.toWellFormed();
}

/** JSON leaves these three as they are, and a model may read them as line breaks. */
const LINE_BREAKS = /[\u0085\u2028\u2029]/g;

export const quoted = (value: unknown): string => JSON.stringify(value).replace(LINE_BREAKS, "\\n");

function lineOf({ step, fields }: Entry, maxTextChars: number): string {
  const texts = Object.entries(fields).flatMap(([name, text]) => (text ? [[name, cutMiddle(text, maxTextChars)]] : []));
  return quoted({
    step: step.seq,
    by: cutMiddle(threadName(step), MIN_TEXT_CHARS) || undefined,
    ...Object.fromEntries(texts),
  });
}

/** Takes steps from the end and the start in turn, for as long as they fit with their texts cut shortest. */
function fromBothEnds(entries: Entry[], maxChars: number): { head: Entry[]; tail: Entry[] } {
  const head: Entry[] = [];
  const tail: Entry[] = [];
  let room = maxChars - GAP_LINE_CHARS;
  while (head.length + tail.length < entries.length) {
    const isFromEnd = tail.length <= head.length;
    const entry = entries.at(isFromEnd ? -1 - tail.length : head.length);
    if (!entry) break;
    room -= lineOf(entry, MIN_TEXT_CHARS).length + 1;
    if (room < 0) break;
    (isFromEnd ? tail : head).push(entry);
  }
  return { head, tail: tail.reverse() };
}

/** The longest texts are cut first. They are mostly tool results and system prompts, and every step keeps its place. */
export function transcriptOf(session: Session, maxChars: number): string {
  const entries = entriesOf(session);
  const { head, tail } = fromBothEnds(entries, maxChars);
  const stepsLeftOut = entries.length - head.length - tail.length;
  function print(maxTextChars: number): string {
    const linesOf = (part: Entry[]): string[] => part.map((entry) => lineOf(entry, maxTextChars));
    return [...linesOf(head), ...(stepsLeftOut ? [quoted({ stepsLeftOut })] : []), ...linesOf(tail)].join("\n");
  }
  const whole = print(maxChars);
  if (whole.length <= maxChars) return whole;
  let [fits, tooLong] = [MIN_TEXT_CHARS, maxChars];
  while (tooLong - fits > 1) {
    const middle = Math.floor((fits + tooLong) / 2);
    if (print(middle).length <= maxChars) fits = middle;
    else tooLong = middle;
  }
  return print(fits);
}
