import { z } from "zod";
import { Thread } from "./session.js";

export const CASE_FORMAT = 1;

const format = z.literal(CASE_FORMAT, "this format is unknown: upgrade llm-signals").default(CASE_FORMAT);
const text = z.string().optional();
const count = z.number().optional();

/** One call of a tool. It is answered once it has a `result` or an `error`. */
export const ToolExchange = z.object({
  name: z.string(),
  arguments: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.string().nullish(),
});
export type ToolExchange = z.infer<typeof ToolExchange>;

/** What a stub gives for a call that was not recorded. */
export const ToolReply = ToolExchange.pick({ result: true, error: true });
export type ToolReply = z.infer<typeof ToolReply>;

export const CaseMessage = z.looseObject({
  role: z.string(),
  content: z.string(),
  /** On an assistant message: the tools that it called, each with its answer. */
  toolCalls: z.array(ToolExchange).optional(),
});
export type CaseMessage = z.infer<typeof CaseMessage>;

/** No field has a default, because the case id is a hash of the input as written. */
export const CaseInput = z.looseObject({
  /** The conversation up to the user message that the agent must answer. */
  messages: z.array(CaseMessage),
  tools: z.array(z.unknown()).optional(),
  toolResults: z.array(ToolExchange).optional(),
  /** The fields of the session that a scope may ask about. */
  context: z
    .object({
      userId: text,
      service: text,
      environment: text,
      release: text,
      promptName: text,
      promptVersion: text,
      attributes: z.record(z.string(), z.unknown()).optional(),
    })
    .optional(),
});
export type CaseInput = z.infer<typeof CaseInput>;

/** A step with no `thread` is in the main one. `afterCalls` counts the tool calls that came before it. */
const place = { thread: Thread.optional(), agent: text, afterCalls: count };
const Said = z.object({ role: z.string(), content: z.string(), ...place });

/** What an agent did in one turn. A case's baseline has the same shape. */
export const AgentAnswer = z.object({
  /** The last text for the user. */
  output: z.string().nullish(),
  /** Texts before the last one. */
  messages: z.array(Said).optional(),
  /** The texts of sub-agents and side calls. */
  asides: z.array(Said).optional(),
  toolCalls: z.array(ToolExchange.extend({ durationMs: count, thread: place.thread, agent: text })).optional(),
  modelCalls: z
    .array(
      z.object({
        provider: text,
        requestModel: text,
        responseModel: text,
        promptName: text,
        promptVersion: text,
        output: text,
        finishReason: text,
        inputTokens: count,
        cachedTokens: count,
        uncachedTokens: count,
        outputTokens: count,
        error: text,
        durationMs: count,
        ...place,
      }),
    )
    .optional(),
  retrievals: z
    .array(
      z.object({
        query: text,
        documents: z.array(z.object({ id: text, score: count, content: text })).optional(),
        ...place,
      }),
    )
    .optional(),
  scores: z.record(z.string(), z.number()).optional(),
  /** An agent may use this word for something of its own, which is then ignored. */
  feedback: z
    .array(z.object({ name: z.string(), value: z.number(), comment: text }))
    .optional()
    .catch(undefined),
  durationMs: count,
  costUsd: count,
});
export type AgentAnswer = z.infer<typeof AgentAnswer>;

export const AcceptedAnswer = z.object({
  output: z.string(),
  toolCalls: z.array(ToolExchange.pick({ name: true, arguments: true })).default([]),
});
export type AcceptedAnswer = z.infer<typeof AcceptedAnswer>;

export const Expectation = z.strictObject({
  /** CEL that must hold on the new steps. */
  rule: z.string().min(1).optional(),
  /** For a metric signal: the highest value that the new steps may have. */
  atMost: count,
  /** The exact last text. */
  output: text,
  /** Answers that a reviewer accepted. They pass, whatever the detector says. */
  accepted: z.array(AcceptedAnswer).optional(),
});
export type Expectation = z.infer<typeof Expectation>;

export const CaseSource = z.object({
  signal: z.string(),
  detectorVersion: count,
  session: text,
  trace: text,
  release: text,
  /** A boundary case did not show the behaviour, and must stay that way. */
  kind: z.enum(["failure", "boundary"]).optional(),
  note: text,
  url: text,
});
export type CaseSource = z.infer<typeof CaseSource>;

export const MinPassRate = z.number().gt(0).max(1, "minPassRate is a share between 0 and 1: write 0.8 for 80%");

export const Case = z.strictObject({
  format,
  id: z.string(),
  suite: z.string().min(1),
  name: z.string().min(1),
  input: CaseInput,
  baseline: AgentAnswer.nullish(),
  expect: Expectation,
  minPassRate: MinPassRate.optional(),
  /** Why the case is not replayed. */
  skip: z.string().min(1).optional(),
  source: CaseSource.optional(),
});
/** One line of a dataset. */
export type Case = z.infer<typeof Case>;

/** What a replayed agent receives. It never sees the baseline or the expectation. */
export interface AgentRequest {
  format: typeof CASE_FORMAT;
  id: string;
  suite: string;
  name: string;
  /** Counts from 1. */
  run: number;
  input: CaseInput & Required<Pick<CaseInput, "tools" | "toolResults">>;
}
