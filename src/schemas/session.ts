import { z } from "zod";

// Every field has a default, so that an example file names only what matters to it.
const text = z.string().default("");
const count = z.number().default(0);
const flag = z.boolean().default(false);
const time = z.coerce.date().default(new Date(0));

/** The conversation with the user, a sub-agent's work, or a call on the side, such as a guardrail or a title. */
export const Thread = z.enum(["main", "agent", "side"]);
export type Thread = z.infer<typeof Thread>;

export const Step = z.object({
  seq: count,
  turn: count,
  at: time,
  traceId: text,
  spanId: text,
  release: text,
  thread: Thread.default("main"),
  /** The name of the agent that took the step. */
  agent: text,
  /** Why the step is not in the main thread. */
  threadReason: text,
});
export type Step = z.infer<typeof Step>;

export const SessionMessage = Step.extend({ role: z.string(), text });
export type SessionMessage = z.infer<typeof SessionMessage>;

export const ModelCall = Step.extend({
  provider: text,
  requestModel: text,
  responseModel: text,
  promptName: text,
  promptVersion: text,
  output: text,
  finishReason: text,
  inputTokens: count,
  /** The input that was, and was not, read from the provider's cache. Both are 0 if the SDK does not say. */
  cachedTokens: count,
  uncachedTokens: count,
  outputTokens: count,
  failed: flag,
  error: text,
  durationMs: count,
});
export type ModelCall = z.infer<typeof ModelCall>;

export const ToolCall = Step.extend({
  name: z.string(),
  callId: text,
  arguments: z.unknown().default(""),
  result: z.unknown().default(""),
  failed: flag,
  error: text,
  durationMs: count,
  lastUserText: text,
});
export type ToolCall = z.infer<typeof ToolCall>;

export const RetrievedDocument = z.object({ id: text, score: count, content: text });
export const Retrieval = Step.extend({ query: text, documents: z.array(RetrievedDocument).default([]) });
export type Retrieval = z.infer<typeof Retrieval>;

/** A score with its words. As a step it is the answer that it rates. One about the whole session has `turn` 0. */
export const Feedback = Step.extend({ name: z.string(), value: count, comment: text });
export type Feedback = z.infer<typeof Feedback>;

export const Session = z.object({
  id: text,
  userId: text,
  service: text,
  environment: text,
  release: text,
  promptName: text,
  promptVersion: text,
  startedAt: time,
  endedAt: time,
  durationMs: count,
  traceIds: z.array(z.string()).default([]),
  spanCount: count,
  /** A parent span never came, or content was cut. */
  partial: flag,
  /** The conversation with the user, once, without resent history. */
  messages: z.array(SessionMessage).default([]),
  /** The messages of sub-agents and side calls. */
  asides: z.array(SessionMessage).default([]),
  /** The last assistant text of the conversation. */
  output: text,
  modelCalls: z.array(ModelCall).default([]),
  toolCalls: z.array(ToolCall).default([]),
  toolDefinitions: z.array(z.unknown()).default([]),
  retrievals: z.array(Retrieval).default([]),
  /** The latest value of each evaluation event and user feedback. */
  scores: z.record(z.string(), z.number()).default({}),
  /** The latest value of each name for each turn. */
  feedback: z.array(Feedback).default([]),
  inputTokens: count,
  outputTokens: count,
  costUsd: count,
  /** Resource and root span attributes, for cohorts. */
  attributes: z.record(z.string(), z.unknown()).default({}),
});
/** What a detector sees. `seq` orders steps across all lists, and `turn` counts user messages. */
export type Session = z.infer<typeof Session>;
