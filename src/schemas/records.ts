/**
 * What the collector makes of OTLP: the shape that Kafka and the warehouse hold. These are plain types, not zod
 * schemas, because they are on the hot path and only the collector writes them. An absent field was not reported.
 */

/** Raise this, and keep reading the older form, when a field changes meaning. */
export const RECORD_FORMAT = 1;

import type { Thread } from "./session.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export type Part =
  | { type: "text" | "reasoning"; text: string }
  | { type: "tool_call"; id: string; name: string; arguments: Json }
  | { type: "tool_result"; id: string; name: string; result: Json; isError: boolean }
  | { type: "media"; description: string };

export interface Message {
  role: string;
  parts: Part[];
  /** The sender's SDK cut the attribute short inside this message. */
  cut?: true;
}

/** Sixteen base64url characters of a hash of the stored JSON. */
export type MessageId = string;

/** What an id in a record's `shared` list stands for. */
export interface SharedValue {
  resource?: Record<string, Json>;
  tools?: Json[];
  documents?: { id: string; score: number; content: string }[];
}

/** A judge's system prompt starts with this. The collector refuses such calls, so that judges never judge judges. */
export const JUDGE_MARK = "[signals judge]";

/** What is known of a model call, apart from its messages. */
export interface CallFacts {
  provider?: string;
  requestModel?: string;
  responseModel?: string;
  promptName?: string;
  promptVersion?: string;
  finishReason?: string;
  /** Cached tokens included. */
  inputTokens?: number;
  /** The part of the input that the provider read from its cache. */
  cacheReadTokens?: number;
  outputTokens?: number;
  cacheWriteTokens?: number;
  costUsd?: number;
}

export const CALL_FACTS = [
  "provider",
  "requestModel",
  "responseModel",
  "promptName",
  "promptVersion",
  "finishReason",
  "inputTokens",
  "cacheReadTokens",
  "outputTokens",
  "cacheWriteTokens",
  "costUsd",
] as const satisfies (keyof CallFacts)[];

export interface Identity {
  sessionId?: string;
  userId?: string;
  service?: string;
  environment?: string;
  release?: string;
}

interface RecordBase extends Identity, CallFacts {
  traceId: string;
  dialect: string;
  /** Epoch milliseconds, with a fraction, as the sender's clock gave them. */
  startMs: number;
  endMs: number;
  /** Every message that this record needs is named in one of these three lists. */
  input?: MessageId[];
  output?: MessageId[];
  /** Other large values that are resent with each call, such as tool definitions. */
  shared?: MessageId[];
  scores?: Record<string, number>;
  /** The words that came with a score, by its name. */
  comments?: Record<string, string>;
  /** Content was cut at a limit, or the SDK dropped attributes. */
  cut?: true;
}

export interface SpanRecord extends RecordBase {
  spanId: string;
  /** Absent on a root span. */
  parentSpanId?: string;
  name: string;
  kind: "model" | "tool" | "retrieval" | "agent" | "other";
  /** The instrumentation that made a span of the kind "other". */
  scope?: string;
  /** The name of the agent that the span is, or belongs to. */
  agent?: string;
  /** From the attribute `signals.thread`. */
  thread?: Thread;
  /** What the framework says that the work in this span is for. A workflow is a chain of steps of any kind. */
  purpose?: "guardrail" | "evaluation" | "summary" | "workflow";
  /** Nobody knows when it happened, so its times are made up. It can never be news. */
  untimed?: true;
  failed?: true;
  error?: string;
  errorType?: string;
  /** A hash of the provider's id for a model's answer. Two spans that share it traced one call. */
  responseId?: string;
  toolName?: string;
  toolCallId?: string;
  /** Those of a root or agent span, less its content. Other spans keep only the configured cohorts. */
  attributes?: Record<string, Json>;
}

export interface LogRecord extends RecordBase {
  /** A hash of the content and its place, so that a redelivered record has the same id. */
  id: string;
  spanId: string;
  /** When its request arrived, and its place there. Records of one call often have the same timestamp. */
  arrival?: [receivedAtMs: number, index: number];
}

export type AnyRecord = SpanRecord | LogRecord;

export const isSpan = (record: AnyRecord): record is SpanRecord => "kind" in record;

/** One accepted request, or a self-contained piece of one. */
export interface Batch {
  /** The collector's clock. It travels with the batch, so that reading Kafka again stores the same rows. */
  receivedAtMs: number;
  spans: SpanRecord[];
  logs: LogRecord[];
  /** The JSON text of every message that the records name. */
  messages: Map<MessageId, string>;
  /** How many records were refused, by reason. */
  rejected: Record<string, number>;
  /** How many log records were accepted and not kept, because they are no events of an agent. */
  droppedLogs?: number | undefined;
}

/** Resolves once the batch is durable, to all that is known to be refused of it. Rejects with `UnavailableError` when the sender should try again. */
export type Sink = (batch: Batch) => Promise<Batch["rejected"]>;

/** Scores that were sent to the API. They are about the whole session unless they name a trace or a turn. */
export interface PostedFeedback {
  scores: Record<string, number>;
  comment: string;
  traceId: string;
  turn: number;
}

/** All that is stored for one session, without duplicates and in no particular order. */
export interface SessionRecords {
  id: string;
  spans: SpanRecord[];
  logs: LogRecord[];
  messages: ReadonlyMap<MessageId, string>;
  /** Oldest first. It wins over a score of the same name in the records. */
  feedback: PostedFeedback[];
  /** When the newest record arrived. Later times come from a wrong clock, and are clamped to this. */
  receivedAtMs: number;
  /** The session is over the size limit, and some of its records were not read. */
  cut: boolean;
}

export function messageIdsOf(record: SpanRecord | LogRecord): MessageId[] {
  return [...(record.input ?? []), ...(record.output ?? []), ...(record.shared ?? [])];
}

/**
 * Whether the record shows an agent at work. A session without one, such as a health check, is in no count. A
 * framework's outermost span is an agent's in all but name when it took a request in a session, or failed on one.
 */
export function isAgentStep(record: SpanRecord | LogRecord): boolean {
  if (!("kind" in record)) return Boolean(record.input ?? record.output);
  if (record.kind !== "other" || record.purpose === "guardrail") return true;
  return Boolean(record.failed ? (record.purpose ?? record.input) : record.input && record.sessionId);
}
