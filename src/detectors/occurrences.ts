import type { Session } from "../schemas/session.js";
import { type Occurrence, type Outcome, outcomeOf } from "../schemas/verdict.js";

const MAX_SUMMARY_CHARS = 300;
const MAX_REASON_CHARS = 2000;
/** A verdict is one row, and holds all its occurrences. */
const MAX_OCCURRENCES = 10_000;

function oneLine(text: string, maxChars: number): string {
  const line = text.slice(0, maxChars).replace(/\s+/g, " ").trim().toWellFormed();
  return text.length > maxChars ? `${line}…` : line;
}

export const reasonLine = (text: string): string => oneLine(text, MAX_REASON_CHARS);

const textOf = (value: unknown): string => (typeof value === "string" ? value : "");

/** A tool's result may have a field of this name too, with any number in it. The warehouse holds 32 bits. */
const isSeq = (value: unknown): value is number =>
  typeof value === "number" && Number.isInteger(value) && value >= 0 && value < 2 ** 31;

function printed(value: unknown): string {
  if (typeof value === "string") return value;
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? Number(item) : item)) ?? "";
}

function describe(element: unknown, fields: Record<string, unknown>): string {
  if (fields.reason) return printed(fields.reason);
  if ("callId" in fields) return `${fields.name}: ${fields.error || printed(fields.arguments)}`;
  if ("comment" in fields && "value" in fields) return `${fields.name} = ${fields.value} ${fields.comment}`;
  if ("role" in fields) return `${fields.role}: ${printed(fields.text)}`;
  if ("finishReason" in fields) {
    const detail =
      fields.error || `${fields.finishReason || "no finish reason"}, ${printed(fields.output) || "no text"}`;
    return `${fields.responseModel || fields.requestModel || "model"}: ${detail}`;
  }
  return printed("query" in fields ? fields.query : element);
}

/** An element that is not a step, or lacks a part of one, takes that part from the start of the session. */
function occurrenceOf(element: unknown, session: Session): Occurrence {
  const fields: Record<string, unknown> = typeof element === "object" ? { ...element } : {};
  const stepMs = fields.at instanceof Date ? fields.at.getTime() : Date.parse(textOf(fields.at));
  // A script can make up any time, and one in the future would reopen the signal after every resolve.
  const isInSession = stepMs >= session.startedAt.getTime() && stepMs <= session.endedAt.getTime();
  return {
    atMs: isInSession ? stepMs : session.startedAt.getTime(),
    release: oneLine(textOf(fields.release), MAX_SUMMARY_CHARS) || session.release,
    traceId: textOf(fields.traceId).toWellFormed() || (session.traceIds[0] ?? ""),
    spanId: textOf(fields.spanId).toWellFormed(),
    seq: isSeq(fields.seq) ? fields.seq : null,
    summary: oneLine(describe(element, fields), MAX_SUMMARY_CHARS),
  };
}

/** `true` is one occurrence at the session's start, and a list is one occurrence for each element. */
export function outcomeFrom(found: boolean | readonly unknown[], session: Session, reason = ""): Outcome {
  if (found === false || (found !== true && found.length === 0)) return outcomeOf("no_match", reasonLine(reason));
  const elements = found === true ? [reason || session.output] : found;
  if (elements.some((element) => typeof element === "boolean")) {
    return outcomeOf("error", "The detector gave a list of true and false. Use filter, not map, to pick the steps.");
  }
  // A case is cut at the first, and the last decides whether the signal has regressed.
  const kept = elements.toSpliced(MAX_OCCURRENCES / 2, elements.length - MAX_OCCURRENCES);
  const note = kept.length < elements.length ? `Kept ${kept.length} of ${elements.length} occurrences. ` : "";
  const occurrences = kept.map((element) => occurrenceOf(element, session));
  return { status: "match", reason: reasonLine(note + reason), score: null, occurrences };
}
