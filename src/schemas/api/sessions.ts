import { z } from "zod";
import { Session } from "../session.js";
import { Timestamp } from "../time.js";
import { VerdictStatus } from "../verdict.js";
import { MetricUnit } from "./measures.js";
import { route } from "./route.js";
import { OccurrenceReply } from "./signals.js";

const id = z.string().describe("The session's id, or its key if the id is used in several environments");

export const TimelineSpan = z.object({
  traceId: z.string(),
  spanId: z.string(),
  parentSpanId: z.string(),
  name: z.string(),
  kind: z.string(),
  startedAt: Timestamp,
  durationMs: z.number(),
  failed: z.boolean(),
});
export type TimelineSpan = z.infer<typeof TimelineSpan>;

export const SessionVerdict = z.object({
  signalId: z.string(),
  detectorVersion: z.number(),
  status: VerdictStatus,
  reason: z.string(),
  score: z.number().nullable(),
  occurrences: z.array(OccurrenceReply),
  metric: z.object({ value: z.number(), unit: MetricUnit }).optional(),
});
export type SessionVerdict = z.infer<typeof SessionVerdict>;

export const sessionRoutes = {
  getSession: route({
    method: "GET",
    path: "/api/sessions/:id",
    summary: "One conversation, as a detector sees it",
    scope: "read",
    input: z.object({ id }),
    reply: Session,
  }),
  getSessionSpans: route({
    method: "GET",
    path: "/api/sessions/:id/spans",
    summary: "A session's spans in order of time",
    scope: "read",
    input: z.object({ id }),
    reply: z.object({ spans: z.array(TimelineSpan) }),
  }),
  getSessionVerdicts: route({
    method: "GET",
    path: "/api/sessions/:id/verdicts",
    summary: "What each signal's current detector made of a session",
    scope: "read",
    input: z.object({ id }),
    reply: z.object({ verdicts: z.array(SessionVerdict) }),
  }),
  scoreSession: route({
    method: "POST",
    path: "/api/sessions/:id/scores",
    summary: "Add user feedback or scores to a session, and evaluate it again",
    scope: "ingest",
    input: z.strictObject({
      id,
      scores: z.record(z.string().min(1).max(200), z.union([z.number(), z.boolean().transform(Number)])),
      comment: z.string().max(10_000).nullish().describe("What the person said"),
      traceId: z
        .string()
        .trim()
        .toLowerCase()
        .regex(/^[0-9a-f]{32}$/, "a trace id is 32 hexadecimal digits")
        .nullish()
        .describe("The trace of the answer that is rated"),
      turn: z.int32().min(1).nullish().describe("The turn that is rated, counted from 1. It wins over traceId"),
    }),
    reply: z.object({
      id: z.string(),
      scores: z.record(z.string(), z.number()),
      waiting: z.boolean().describe("The session has not arrived yet; the scores are kept for it"),
    }),
  }),
  flush: route({
    method: "POST",
    path: "/api/flush",
    summary: "Evaluate every accepted session now, and run one alert pass",
    scope: "write",
    input: z.object({}),
    reply: z.object({ evaluated: z.number() }),
  }),
};
