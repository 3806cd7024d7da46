import { z } from "zod";
import { Moment, Timestamp } from "../time.js";

/** A share with its 95% interval. */
export const Rate = z.object({ value: z.number(), low: z.number(), high: z.number() });
export type Rate = z.infer<typeof Rate>;

export const windowInput = { since: Moment.default("30d"), until: Moment.optional() };

/** A blank value counts as none, since that is what a form sends for "all". */
export const trafficInput = {
  environment: z.string().max(1000).optional().describe("Only sessions of this environment; default: all"),
  service: z.string().max(1000).optional().describe("Only sessions of this service; default: all"),
};
export const selectionInput = { ...windowInput, ...trafficInput };

/** What a reply covers. It names an environment or a service only if the request did. */
export const WindowReply = z.object({
  from: Timestamp,
  to: Timestamp,
  environment: z.string().optional(),
  service: z.string().optional(),
});
export type WindowReply = z.infer<typeof WindowReply>;

export const Funnel = z.object({
  seen: z.number(),
  /** In scope. */
  eligible: z.number(),
  notSampled: z.number(),
  pending: z.number(),
  errors: z.number(),
  /** Match plus no match: the denominator of the rate. */
  evaluated: z.number(),
  matched: z.number(),
});
export type Funnel = z.infer<typeof Funnel>;

export const MetricUnit = z.enum(["usd", "ms", ""]);
export type MetricUnit = z.infer<typeof MetricUnit>;

/** A metric's values over some sessions. */
export const Metric = z.object({ mean: z.number(), p50: z.number(), p95: z.number() });
export type Metric = z.infer<typeof Metric>;

export const Tally = z.object({ evaluated: z.number(), matched: z.number(), rate: Rate.nullable() });
export type Tally = z.infer<typeof Tally>;

/** The key is null for the traffic that lacks the label. */
export const Slice = Tally.extend({ key: z.string().nullable(), metric: Metric.optional() });
export type Slice = z.infer<typeof Slice>;

/** The slice whose rate stands significantly above that of all other traffic. */
export const Concentration = Slice.extend({
  by: z.string(),
  rest: Tally,
  /** The other traffic of the week before, when the slice has left too little beside it to compare with. */
  earlier: Tally.optional(),
});
export type Concentration = z.infer<typeof Concentration>;

export const SeriesPoint = Tally.extend({ at: Timestamp, detectorVersion: z.number(), metric: Metric.optional() });
export type SeriesPoint = z.infer<typeof SeriesPoint>;

/** A step that the current version has not covered holds the newest version that has. Versions are never merged. */
export const Series = z.object({ stepMs: z.number(), points: z.array(SeriesPoint) });
export type Series = z.infer<typeof Series>;

/** A metric over time on one release. */
export const MetricSeries = z.object({
  release: z.string().nullable(),
  points: z.array(Metric.extend({ at: Timestamp, evaluated: z.number() })),
});
export type MetricSeries = z.infer<typeof MetricSeries>;

export const Period = z.object({ from: Timestamp, to: Timestamp });
export type Period = z.infer<typeof Period>;

export const Comparison = z.object({
  id: z.string(),
  detectorVersion: z.number(),
  sampling: z.number(),
  before: Tally.extend({ label: z.string() }),
  after: Tally.extend({ label: z.string() }),
  /** After minus before. */
  difference: Rate.nullable(),
  verdict: z.enum(["better", "worse", "too early to tell"]),
  /** Null when the two sides are not of one service. */
  service: z.string().nullable(),
  /** Whether it counts only the time in which both sides ran. */
  sameHours: z.boolean(),
  /** The hours that it used. */
  hours: z.array(Period),
  notes: z.array(z.string()),
});
export type Comparison = z.infer<typeof Comparison>;

export const DIMENSIONS = ["release", "promptVersion", "model", "provider", "environment", "service", "tool"] as const;
