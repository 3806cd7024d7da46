import { z } from "zod";
import { SignalDefinition } from "../signal.js";
import { Moment, Timestamp } from "../time.js";
import { Funnel, Metric, MetricUnit, Rate, trafficInput, WindowReply } from "./measures.js";
import { route } from "./route.js";

const Sample = z.object({
  sessionId: z.string(),
  sessionKey: z.string(),
  summary: z.string(),
  seq: z.number().nullable().default(null),
});
const Samples = z.object({ count: z.number(), samples: z.array(Sample) });

/** What a judge is asked. The cost is an estimate, and null when the model's price is unknown. */
const JudgeCost = z.object({ calls: z.number(), costUsd: z.number().nullable() });

export const Preview = z.object({
  id: z.string(),
  window: WindowReply,
  /** More sessions are stored in the window than `limit` let it read. */
  limited: z.boolean(),
  sampling: z.number(),
  sessions: Funnel,
  occurrences: z.number(),
  rate: Rate.nullable(),
  /** For a metric, whose samples are the sessions in which it is highest. */
  metric: Metric.nullable(),
  metricUnit: MetricUnit,
  estimatedMatched: Rate.nullable(),
  samples: z.array(Sample),
  errors: z.array(Sample),
  /** Against the live version of the same id, on the sessions that both decided. */
  live: z.object({ detectorVersion: z.number(), compared: z.number(), gained: Samples, lost: Samples }).nullable(),
  /** The sessions that the request named. They are no fair sample, so they are in none of the figures above. */
  chosen: z
    .object({ sessions: Funnel, samples: z.array(Sample), missed: z.array(Sample) })
    .nullable()
    .default(null),
  judge: JudgeCost.nullable().default(null),
});
export type Preview = z.infer<typeof Preview>;

export const Backfill = z.object({
  id: z.string(),
  detectorVersion: z.number(),
  state: z.enum(["planned", "running", "done"]),
  from: Timestamp,
  total: z.number(),
  done: z.number(),
  judge: JudgeCost.nullable(),
});
export type Backfill = z.infer<typeof Backfill>;

export const changeRoutes = {
  previewSignal: route({
    method: "POST",
    path: "/api/preview",
    summary:
      "Run an unsaved definition on the newest stored sessions; a judge needs the write scope, as it costs money",
    scope: "read",
    input: z.strictObject({
      signal: SignalDefinition.optional(),
      yaml: z.string().max(100_000).optional().describe("The text of a signal file, instead of signal"),
      since: Moment.default("30d"),
      ...trafficInput,
      limit: z.int().min(1).max(100_000).optional().describe("Default: 5,000 sessions, or 50 for a judge"),
      sessions: z.array(z.string()).max(200).default([]).describe("Also run it on these, by id or key, and unsampled"),
      dryRun: z.boolean().default(false).describe("Ask no judge, and only say what that would cost"),
    }),
    reply: Preview,
  }),
  startBackfill: route({
    method: "POST",
    path: "/api/signals/:id/backfill",
    summary: "Run the current detector version on stored sessions, or go on with an unfinished run",
    scope: "write",
    input: z.strictObject({ id: z.string(), since: Moment.optional(), dryRun: z.boolean().default(false) }),
    reply: Backfill,
  }),
  getBackfill: route({
    method: "GET",
    path: "/api/signals/:id/backfill",
    summary: "The progress of a backfill",
    scope: "read",
    input: z.object({ id: z.string() }),
    reply: Backfill,
  }),
};
