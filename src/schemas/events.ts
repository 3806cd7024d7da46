import { z } from "zod";
import { Concentration, Metric, MetricUnit } from "./api/measures.js";

export const Evidence = z.object({
  fromMs: z.number(),
  toMs: z.number(),
  evaluated: z.number(),
  matched: z.number(),
  baselineRate: z.number().nullable(),
});
export type Evidence = z.infer<typeof Evidence>;

/** A release, a prompt version and a model belong to a service. */
export const WatchedSlice = z.object({ by: z.string(), key: z.string(), service: z.string().nullable() });

/** Who and what is behind the matches of the evidence, or behind those of `slice` if that is set. */
export const Trouble = z.object({
  /** "return" is a single occurrence after a fix. */
  cause: z.enum(["rise", "ceiling", "creep", "return"]),
  /** Set when the watch on one slice fired, and not the one on all traffic. `concentration` then has its counts. */
  slice: WatchedSlice.extend({ expectedRate: z.number() }).nullable(),
  concentration: Concentration.nullable(),
  /** Up to five of each, the most matches first. "" stands for sessions that name none. */
  environments: z.array(z.string()),
  services: z.array(z.string()),
  releases: z.array(z.string()),
  /** `mostOfOne` counts the matches of the heaviest user, and `sessionsWithout` those that name no user. */
  users: z.object({ affected: z.number(), mostOfOne: z.number(), sessionsWithout: z.number() }),
  /** For a metric, a match is a session in which it is over `above`. `usual` is from the week before. */
  metric: Metric.extend({ unit: MetricUnit, above: z.number(), usual: Metric.nullable() }).nullable(),
});
export type Trouble = z.infer<typeof Trouble>;

/** A fact about a signal, written to the outbox in the same transaction as the change that it reports. */
export const SignalEvent = z.object({
  format: z.literal(1).default(1),
  type: z.enum(["escalated", "recovered", "regressed", "resolved", "ignored", "blind", "sighted"]),
  signalId: z.string(),
  detectorVersion: z.number(),
  atMs: z.number(),
  incidentId: z.string().optional(),
  /** Why, in a sentence for the reader of the page. */
  reason: z.string().default(""),
  /** The stretch of traffic that caused it. */
  evidence: Evidence.optional(),
  trouble: Trouble.optional(),
  /** Set when an incident is closed for another reason than that the rate fell. */
  closedBy: z.enum(["detector change", "accepted baseline"]).optional(),
  /** Set when an incident fires again within its cooldown: when that cooldown ends. */
  cooldownUntilMs: z.number().optional(),
  /** Why a signal went blind. */
  blindness: z.enum(["no traffic", "no verdicts", "errors"]).optional(),
  /** The key of the session that reopened a resolved signal. */
  sessionKey: z.string().optional(),
});
export type SignalEvent = z.infer<typeof SignalEvent>;
