/** The text of a session that a search can find, and the one spelling in which phrases are compared. */
import type { Session, Step } from "../schemas/session.js";
import { iso } from "../schemas/time.js";
import type { TextRow } from "../warehouse/texts.js";

export interface Passage {
  step: Step;
  /** Who or what wrote it, such as "user" or "tool refund". */
  source: string;
  text: string;
}

const OPENING_CHARS = 200;

/** Letter case, width, the composition of accents, the style of quotes and runs of white space make no difference. */
export function fold(text: string): string {
  const cased = /^\p{ASCII}*$/u.test(text)
    ? text.toLowerCase()
    : text
        .normalize("NFKC")
        // Only by way of upper case do ẞ, ß and ss meet.
        .toLowerCase()
        .toUpperCase()
        .toLowerCase()
        .replaceAll("ς", "σ")
        .replaceAll("i\u0307", "i")
        // Greek drops its stress mark in capitals.
        .replace(/[άέήίόύώ]|[ιυ]\u0308\u0301/g, (letter) => letter.normalize("NFD").replace("\u0301", ""))
        .normalize("NFC")
        .replace(/[‘’ʼ]/g, "'")
        .replace(/[“”„]/g, '"')
        .replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return cased.replace(/\s{2,}|[^\S ]/g, " ");
}

/** Without the quotes and escapes of JSON, which nobody would type. */
function plainText(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "");
  if (Array.isArray(value)) return value.map(plainText).join(", ");
  return Object.entries(value)
    .map(([key, item]) => `${key}: ${plainText(item)}`)
    .join(", ");
}

/** The conversation comes first. System prompts are left out, since their words would find every session. */
export function passagesOf(session: Session): Passage[] {
  const passages: Passage[] = [];
  function add(step: Step, source: string, text: string): void {
    if (text) passages.push({ step, source, text });
  }
  for (const step of session.messages) if (step.role !== "system") add(step, step.role, step.text);
  for (const step of session.feedback) add(step, "feedback", step.comment);
  for (const step of session.toolCalls) {
    for (const value of [step.error, step.arguments, step.result]) add(step, `tool ${step.name}`, plainText(value));
  }
  for (const step of session.modelCalls) add(step, "model", step.error);
  for (const step of session.retrievals) {
    add(step, "query", step.query);
    for (const { content } of step.documents) add(step, "document", content);
  }
  for (const step of session.asides) if (step.role !== "system") add(step, step.agent || "aside", step.text);
  return passages;
}

export interface Indexable {
  sessionKey: string;
  session: Session;
  /** The day, as epoch milliseconds, from which the retention of each trace's content is counted. */
  traceDays: ReadonlyMap<string, number>;
}

/** One row for each day on which traces of the session arrived, so that text expires with the records that hold it. */
export function textRowsOf({ sessionKey, session, traceDays }: Indexable): TextRow[] {
  const days = new Map<number, { traceIds: string[]; texts: Set<string> }>();
  for (const [traceId, dayMs] of traceDays) {
    const day = days.get(dayMs) ?? { traceIds: [], texts: new Set() };
    day.traceIds.push(traceId);
    days.set(dayMs, day);
  }
  const lastDayMs = Math.max(...days.keys());
  const dayOf = ({ traceId }: Step): number => traceDays.get(traceId) ?? lastDayMs;
  for (const { step, text } of passagesOf(session)) days.get(dayOf(step))?.texts.add(text);
  const first = session.messages.find(({ role, text }) => role === "user" && text);
  return [...days].map(([dayMs, { traceIds, texts }]) => ({
    session: sessionKey,
    day: iso(dayMs).slice(0, 10),
    traceIds,
    opening: first && dayOf(first) === dayMs ? first.text.slice(0, OPENING_CHARS) : "",
    // A folded phrase has no line break, so it cannot match across two passages.
    text: [...texts].map(fold).join("\n"),
  }));
}
