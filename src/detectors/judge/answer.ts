/** From a model's reply to an answer, and from an answer to an outcome. Whatever is not a clear verdict is an error. */
import { z } from "zod";
import type { Session } from "../../schemas/session.js";
import type { Outcome } from "../../schemas/verdict.js";
import type { Answer } from "../../signal-store/judges/answers.js";
import { outcomeFrom, reasonLine } from "../occurrences.js";
import { entriesOf } from "./transcript.js";

export const Choice = z.object({
  finish_reason: z.string().nullish(),
  message: z.object({ content: z.string().nullish(), refusal: z.string().nullish() }),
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
    // An endpoint that ignores the schema lets the model put its JSON in a Markdown fence.
    return JSON.parse(text.replace(/^```(?:json)?|```$/g, ""));
  } catch {
    return undefined;
  }
}

export function answerOf({ finish_reason: finish, message }: z.infer<typeof Choice>): Answer {
  const content = message.content?.trim();
  if (message.refusal) return errorAnswer(`The judge refused: ${message.refusal}`);
  if (finish === "length") return errorAnswer("The judge's reply was cut off. Raise judge.maxOutputTokens.");
  if (finish === "content_filter") return errorAnswer("The endpoint's content filter stopped the judge's reply.");
  if (!content) return errorAnswer("The judge's reply was empty.");
  const reply = Reply.safeParse(parseJson(content));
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
