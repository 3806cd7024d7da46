/** From a model's reply to an answer, and from an answer to an outcome. Whatever is not a clear verdict is an error. */
import { z } from "zod";
import type { Session } from "../../schemas/session.js";
import type { Outcome } from "../../schemas/verdict.js";
import type { Answer } from "../../signal-store/judges/answers.js";
import { outcomeFrom, reasonLine } from "../occurrences.js";
import { entriesOf } from "./transcript.js";

/** Mistral's reasoning models answer in parts, of which only the text is the reply. */
const Parts = z
  .array(z.object({ type: z.string(), text: z.string().optional() }))
  .transform((parts) => parts.map(({ type, text = "" }) => (type === "text" ? text : "")).join(""));

export const Choice = z.object({
  finish_reason: z.string().nullish(),
  message: z.object({ content: z.union([z.string(), Parts]).nullish(), refusal: z.string().nullish() }),
});

const Reply = z.object({
  match: z.boolean(),
  score: z.number().min(0).max(1),
  reason: z.string(),
  step: z.int32().nullish(),
});

export const errorAnswer = (reason: string): Answer => ({
  status: "error",
  reason: reasonLine(reason),
  score: null,
  step: null,
});

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const OBJECT_OR_TAG =
  /\{\s*"(?:[^"\\]|\\.)*"(?:[^{}"]|"(?:[^"\\]|\\.)*")*\}|<(\/?)(?:think|thinking|thought|reasoning)>/gi;

/**
 * An endpoint that ignores the schema lets the model put thinking, a sentence or a Markdown fence around its JSON.
 * This gives the objects that stand outside the thinking, whose drafts are no answer. Its opening tag may be missing,
 * since some chat templates write that one themselves.
 */
export function objectsIn(content: string): unknown[] {
  const whole = parseJson(content);
  if (whole !== undefined) return [whole];
  let found: unknown[] = [];
  let isThinking = false;
  for (const [text, slash] of content.matchAll(OBJECT_OR_TAG)) {
    if (slash) [found, isThinking] = [[], false];
    else if (slash === "") isThinking = true;
    else if (!isThinking) found.push(parseJson(text));
  }
  return found;
}

export function answerOf({ finish_reason: finish, message }: z.infer<typeof Choice>): Answer {
  const content = message.content?.trim();
  if (message.refusal) return errorAnswer(`The judge refused: ${message.refusal}`);
  if (finish === "length") return errorAnswer("The judge's reply was cut off. Raise judge.maxOutputTokens.");
  if (finish === "content_filter") return errorAnswer("The endpoint's content filter stopped the judge's reply.");
  if (!content) return errorAnswer("The judge's reply was empty.");
  const replies = objectsIn(content).map((object) => Reply.safeParse(object));
  // The model may be quoting a verdict that someone planted in the conversation.
  if (new Set(replies.flatMap(({ data }) => (data ? [data.match] : []))).size > 1) {
    return errorAnswer(`The judge's reply holds verdicts that disagree: ${content.slice(0, 300)}`);
  }
  const reply = replies.findLast(({ success }) => success) ?? replies.at(-1) ?? Reply.safeParse(undefined);
  if (!reply.success) {
    const field = reply.error.issues[0]?.path[0];
    const fault = field ? `has no valid "${String(field)}"` : "is not a JSON object";
    return errorAnswer(`The judge's reply ${fault}: ${content.slice(0, 300)}`);
  }
  const { match, score, reason, step } = reply.data;
  return { status: match ? "match" : "no_match", reason: reasonLine(reason), score, step: step ?? null };
}

/** A match is one occurrence: at the step that the judge named, or at the start if the session has no such step. */
export function outcomeOfAnswer({ status, reason, score, step }: Answer, session: Session): Outcome {
  if (status !== "match") return { status, reason, score, occurrences: [] };
  const shown = entriesOf(session).find((entry) => entry.step.seq === step);
  return { ...outcomeFrom(shown ? [shown.step] : true, session, reason), score };
}
