import { z } from "zod";

// Every field has a default, so that an example file names only what matters to it.
const text = z.string().default("");
const count = z.number().default(0);
const flag = z.boolean().default(false);
const time = z.coerce.date().default(new Date(0));

export const Step = z.object({ seq: count, turn: count, at: time, traceId: text, spanId: text, release: text });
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
  /** The conversation once, without resent history. */
  messages: z.array(SessionMessage).default([]),
  /** The last assistant text. */
  output: text,
  modelCalls: z.array(ModelCall).default([]),
  toolCalls: z.array(ToolCall).default([]),
  toolDefinitions: z.array(z.unknown()).default([]),
  retrievals: z.array(Retrieval).default([]),
  /** Evaluation events and user feedback. */
  scores: z.record(z.string(), z.number()).default({}),
  inputTokens: count,
  outputTokens: count,
  costUsd: count,
  /** Resource and root span attributes, for cohorts. */
  attributes: z.record(z.string(), z.unknown()).default({}),
});
/** What a detector sees. `seq` orders steps across all lists, and `turn` counts user messages. */
export type Session = z.infer<typeof Session>;
