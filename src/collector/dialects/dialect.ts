import { CALL_FACTS, type SpanRecord } from "../../schemas/records.js";
import type { Attributes, RawEvent, Value } from "../otlp/raw.js";

export type Kind = SpanRecord["kind"];
export type Purpose = SpanRecord["purpose"];

const PURPOSES = new Map<unknown, Purpose>([
  ["guardrail", "guardrail"],
  ["evaluator", "evaluation"],
  ["chain", "workflow"],
]);

/** Libraries that give spans a type agree on these names. */
export const purposeOf = (type: string | undefined): Purpose => PURPOSES.get(type?.toLowerCase());

/** The fields that hold what users and models wrote. */
export const CONTENT_FIELDS = [
  "system",
  "inputMessages",
  "outputMessages",
  "toolDefinitions",
  "toolArguments",
  "toolResult",
  "query",
  "documents",
  // What these two hold depends on the kind of span. The fields above come first.
  "input",
  "output",
] as const;

export const FIELDS = [
  ...CONTENT_FIELDS,
  ...CALL_FACTS,
  "sessionId",
  "userId",
  "service",
  "environment",
  "release",
  "agent",
  "thread",
  "responseId",
  "toolName",
  "toolCallId",
  "errorType",
  "errorMessage",
] as const;
export type Field = (typeof FIELDS)[number];

/** Values as they were sent: not checked, cut or redacted. */
export type Facts = { [Name in Field]?: Value | undefined } & {
  kind?: Kind | undefined;
  purpose?: Purpose | undefined;
  failed?: boolean;
  /** The span is part of no conversation, and is dropped. */
  isNoise?: boolean;
  /** The span is no step of its own, but its content stands in for what the model calls below it leave out. */
  wrapsCalls?: boolean;
};

/** A span, or a log record. */
export interface Subject {
  name: string;
  parentSpanId?: string;
  attributes: Attributes;
  events: RawEvent[];
  cut: boolean;
}

/** One library's way of describing LLM work in attributes. A span may mix several. */
export interface Dialect {
  name: string;
  /** A span with a key like this speaks the dialect. */
  marks: RegExp;
  /** For each field, the attributes that hold it, best first. */
  keys: { [Name in Field]?: string[] };
  /** Further keys that hold content, and so are never kept as plain attributes. */
  content?: RegExp;
  /** Adds what takes more than a look-up. `facts` holds what the keys, and the dialects before this one, gave. */
  read?(span: Subject, facts: Facts): void;
}

/** The keys under which applications put a session and a user in a library's free-form metadata. */
export function metadataKeys(...prefixes: string[]): { sessionId: string[]; userId: string[] } {
  const under = (names: string[]): string[] => names.flatMap((name) => prefixes.map((prefix) => prefix + name));
  return {
    sessionId: under([
      "sessionId",
      "session_id",
      "conversationId",
      "conversation_id",
      "threadId",
      "thread_id",
      "chatId",
      "chat_id",
    ]),
    userId: under(["userId", "user_id"]),
  };
}
