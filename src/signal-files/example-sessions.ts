import { z } from "zod";
import { readText } from "../runtime/text-file.js";
import { InputError, messageOf } from "../schemas/errors.js";
import { Feedback, ModelCall, Retrieval, Session, SessionMessage, ToolCall } from "../schemas/session.js";

/** Strict, because a misspelt field would be read as an empty one, and the example would test nothing. */
export const ExampleSession = Session.extend({
  messages: z.array(SessionMessage.strict()).default([]),
  asides: z.array(SessionMessage.strict()).default([]),
  feedback: z.array(Feedback.strict()).default([]),
  modelCalls: z.array(ModelCall.strict()).default([]),
  toolCalls: z.array(ToolCall.strict()).default([]),
  retrievals: z.array(Retrieval.strict()).default([]),
})
  .strict()
  .transform((session) => ({
    ...session,
    output: session.output || (session.messages.findLast(({ role }) => role === "assistant")?.text ?? ""),
  }));

/** Reads what `signals session ID --json` prints, or any part of it. */
export function readExampleSession(file: string): Session {
  const text = readText(file);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new InputError(`${file} is not JSON: ${messageOf(error)}`);
  }
  const parsed = ExampleSession.safeParse(json);
  if (parsed.success) return parsed.data;
  const causes = parsed.error.issues.slice(0, 3).map(({ path, message }) => [path.join("."), message].join(" ").trim());
  throw new InputError(`${file} is not a session (${causes.join("; ")}). Save one with \`signals session ID --json\`.`);
}
