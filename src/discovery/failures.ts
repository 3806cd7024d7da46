import type { Session, Step } from "../schemas/session.js";
import { failureSignature } from "../text/signature.js";
import { errorCodeOf } from "./error-text.js";

/** One member of a group. */
export interface Sighting {
  sessionKey: string;
  sessionId: string;
  userId: string;
  atMs: number;
  text: string;
  /** The step that failed, or that was rated poorly. */
  seq: number | null;
}

/** A failed call of a tool or a model. */
export interface CallFailure extends Sighting {
  signature: string;
  /** Undefined for a model call. */
  tool: string | undefined;
  seq: number;
}

/** The cause stands at the start of an error, and thousands of them are held at once. */
const MAX_ERROR_LENGTH = 2000;

export function callFailuresOf(sessionKey: string, session: Session): CallFailure[] {
  const failureOf = ({ error, seq, at }: Step & { error: string }, tool?: string): CallFailure => ({
    sessionKey,
    sessionId: session.id,
    userId: session.userId,
    atMs: at.getTime(),
    text: error.slice(0, MAX_ERROR_LENGTH),
    signature: failureSignature({
      assertion: tool ?? "",
      errorClass: `${tool === undefined ? "model" : "tool"}${errorCodeOf(error)?.code ?? ""}`,
      message: error,
    }),
    tool,
    seq,
  });
  return [
    ...session.toolCalls.filter((call) => call.failed).map((call) => failureOf(call, call.name)),
    ...session.modelCalls.filter((call) => call.failed).map((call) => failureOf(call)),
  ];
}

/** A session that was scored badly, though no call failed. `text` is what the user asked for. */
export interface Complaint extends Sighting {
  /** What is embedded. */
  gist: string;
}

// Together they fit the 256 tokens that small embedding models read.
const ASKED_LENGTH = 700;
const ANSWER_LENGTH = 300;

export const oneLine = (text: string, length: number): string =>
  text
    .slice(0, 4 * length)
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, length)
    .toWellFormed();

export function complaintOf(sessionKey: string, session: Session): Complaint {
  const asked = session.messages.filter((message) => message.role === "user").map((message) => message.text);
  const text = oneLine(asked.join(" "), ASKED_LENGTH);
  const gist = `${text}\n${oneLine(session.output, ANSWER_LENGTH)}`.trim();
  const [worst] = session.feedback.filter(({ turn }) => turn > 0).sort((a, b) => a.value - b.value);
  const seq = (worst ?? session.messages.findLast(({ role }) => role === "assistant"))?.seq ?? null;
  const { id: sessionId, userId } = session;
  return { sessionKey, sessionId, userId, atMs: session.endedAt.getTime(), text, gist, seq };
}
