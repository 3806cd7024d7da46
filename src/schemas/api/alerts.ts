import { z } from "zod";
import { SignalEvent, Trouble, WatchedSlice } from "../events.js";
import { AlertPolicy, PRIORITIES, SEVERITIES } from "../signal.js";
import { Duration, Moment, Timestamp } from "../time.js";
import { Concentration, Rate, Tally, WindowReply, windowInput } from "./measures.js";
import { route } from "./route.js";

/** What the alert can catch on this signal's traffic. */
export const Sensitivity = z.object({
  /** "warming up" until there are two days of traffic: only a large jump or the ceiling fires. */
  phase: z.enum(["no data", "warming up", "ready"]),
  baselineRate: z.number().nullable(),
  baselineDays: z.number(),
  pattern: z.enum(["flat", "daily", "weekly"]),
  /** How many times more the rate varies than chance alone would make it. */
  dispersion: z.number().nullable(),
  matchesPerDay: z.number().nullable(),
  /** How long a rise by the policy's `shift` takes to fire. Null when it cannot be told yet, or would never fire. */
  expectedDelayMs: z.number().nullable(),
  /** Whether that rise would take more than a day to fire. */
  tooLittleData: z.boolean(),
  /** All of this in a sentence or two. */
  note: z.string(),
});
export type Sensitivity = z.infer<typeof Sensitivity>;

export const Incident = z.object({
  id: z.string(),
  openedAt: Timestamp,
  closedAt: Timestamp.nullable(),
  reason: z.string(),
});
export type Incident = z.infer<typeof Incident>;

/** The rate that the alert expected in each hour with traffic. */
const BaselineSeries = z.array(z.object({ at: Timestamp, rate: z.number() }));

/** A rise that pages nobody, because a slice that always fails more often had more of the traffic. */
export const MixShift = Tally.extend({
  from: Timestamp,
  to: Timestamp,
  baselineRate: z.number(),
  slice: Tally.extend({ ...WatchedSlice.shape, usualShare: z.number(), usualRate: z.number() }),
  /** All of this in words. */
  note: z.string(),
});
export type MixShift = z.infer<typeof MixShift>;

export const AlertState = z.object({
  id: z.string(),
  detectorVersion: z.number(),
  policy: AlertPolicy,
  /** "pending" while the evidence suffices but has not yet lasted for the policy's `for`. */
  status: z.enum(["quiet", "pending", "firing"]),
  /** The evidence for a rise so far, where 1 is enough to fire. */
  evidence: z.number(),
  sensitivity: Sensitivity,
  blind: z.object({ since: Timestamp, reason: z.string() }).nullable(),
  mutedUntil: Timestamp.nullable(),
  /** The channels that its pages go to. */
  channels: z.array(z.string()),
  /** Traffic before this is left out of the baseline, because a person accepted a new one. */
  baselineFrom: Timestamp.nullable(),
  window: WindowReply,
  /** Those whose traffic it looks at. */
  environments: z.array(z.string()),
  /** For a metric: it watches the share of sessions above each of these. The rates here are those of the first. */
  levels: z.array(z.number()),
  /** Those of the last week, the newest first. */
  mixShifts: z.array(MixShift),
  baseline: BaselineSeries,
  incidents: z.array(Incident),
  warnings: z.array(z.string()),
});
export type AlertState = z.infer<typeof AlertState>;

export const Backtest = z.object({
  id: z.string(),
  detectorVersion: z.number(),
  sampling: z.number(),
  policy: AlertPolicy,
  window: WindowReply,
  evaluated: z.number(),
  matched: z.number(),
  /** For a metric, a match is a session above this. */
  above: z.number().optional(),
  /** When the alert would have fired. The counts run from the start of the rise to the incident's end. */
  incidents: z.array(
    z.object({
      risingSince: Timestamp,
      openedAt: Timestamp,
      closedAt: Timestamp.nullable(),
      cause: z.enum(["rise", "ceiling", "creep"]),
      /** Set when the watch on one slice fired. The counts are then the slice's. */
      slice: WatchedSlice.optional(),
      /** For a metric, a match is a session above this. */
      above: z.number().optional(),
      evaluated: z.number(),
      matched: z.number(),
      baselineRate: z.number().nullable(),
    }),
  ),
  sensitivity: Sensitivity,
  baseline: BaselineSeries,
});
export type Backtest = z.infer<typeof Backtest>;

/** One message to an owner. A webhook gets it as JSON, and the other channels are rendered from it. */
export const Page = z.object({
  format: z.literal(1),
  /** The same on every retry and every channel. */
  id: z.string(),
  type: z.enum([...SignalEvent.shape.type.options, "test"]),
  at: Timestamp,
  /** Shared by a page and the one that ends it. */
  dedupKey: z.string(),
  incidentId: z.string().nullable(),
  /** Whether the incident fired again within its cooldown. */
  reopened: z.boolean(),
  title: z.string(),
  reason: z.string(),
  signal: z.object({
    id: z.string(),
    name: z.string(),
    definition: z.string(),
    owner: z.string(),
    priority: z.enum(PRIORITIES),
    severity: z.enum(SEVERITIES),
    detectorVersion: z.number(),
    sampling: z.number(),
    url: z.string(),
  }),
  evidence: z
    .object({
      from: Timestamp,
      to: Timestamp,
      evaluated: z.number(),
      matched: z.number(),
      rate: Rate.nullable(),
      baselineRate: z.number().nullable(),
    })
    .nullable(),
  concentration: Concentration.nullable(),
  /** Where the trouble is, or else what the alert watches. "" stands for sessions that name none. */
  environments: z.array(z.string()).default([]),
  services: z.array(z.string()).default([]),
  /** These are set on a page of a rise or a return. */
  ...Trouble.pick({ cause: true, slice: true, releases: true, users: true, metric: true }).partial().shape,
  /** Other signals that are in trouble on the same slice, or in the same sessions. */
  related: z.array(z.object({ id: z.string(), name: z.string() })).default([]),
  sessions: z.array(z.object({ id: z.string(), url: z.string() })),
  /** Reasons to doubt the page, such as a judge that nobody has checked. */
  warnings: z.array(z.string()).default([]),
});
export type Page = z.infer<typeof Page>;

/** "held" waits for a mute or a cooldown to end, and becomes "dropped" if the trouble ends first. */
export const DeliveryState = z.enum(["pending", "held", "delivered", "failed", "dropped"]);
export type DeliveryState = z.infer<typeof DeliveryState>;

export const Delivery = z.object({
  channel: z.string(),
  state: DeliveryState,
  attempts: z.number(),
  updatedAt: Timestamp,
  /** Why the last attempt failed. */
  error: z.string().nullable(),
});
export type Delivery = z.infer<typeof Delivery>;

/** A page with its plain text and its fate on each channel. Without a channel, `deliveries` is empty. */
export const SentPage = Page.extend({ text: z.string(), deliveries: z.array(Delivery) });
export type SentPage = z.infer<typeof SentPage>;

export const ChannelTest = z.object({
  channel: z.string(),
  kind: z.string(),
  ok: z.boolean(),
  error: z.string().nullable(),
});
export type ChannelTest = z.infer<typeof ChannelTest>;

const id = z.string();
const { shift, above, minSessions } = AlertPolicy.shape;

export const alertRoutes = {
  getAlert: route({
    method: "GET",
    path: "/api/signals/:id/alert",
    summary: "A signal's alert: its status, baseline over time, sensitivity and incidents",
    scope: "read",
    input: z.object({ id, ...windowInput }),
    reply: AlertState,
  }),
  acceptBaseline: route({
    method: "POST",
    path: "/api/signals/:id/accept-baseline",
    summary: "Take the present rate as normal: close the open incident and learn the baseline anew",
    scope: "write",
    input: z.strictObject({
      id,
      since: Moment.optional().describe("When the new level began. Default: when the alert fired, or else now"),
      note: z.string().max(2000).optional(),
    }),
    reply: AlertState,
  }),
  backtestSignal: route({
    method: "POST",
    path: "/api/signals/:id/backtest",
    summary: "When the alert would have fired on stored verdicts, with its own policy or a changed one",
    scope: "read",
    input: z.strictObject({
      id,
      ...windowInput,
      shift: shift.unwrap().optional(),
      falseAlarmEvery: Duration.optional(),
      above,
      minSessions: minSessions.unwrap().optional(),
      for: Duration.optional(),
      keepFiringFor: Duration.optional(),
      cooldown: Duration.optional(),
    }),
    reply: Backtest,
  }),
  listPages: route({
    method: "GET",
    path: "/api/pages",
    summary: "Recent pages, newest first, with their delivery on each channel",
    scope: "read",
    input: z.object({ signal: z.string().optional(), limit: z.coerce.number().int().min(1).max(500).default(20) }),
    reply: z.object({ pages: z.array(SentPage) }),
  }),
  testChannels: route({
    method: "POST",
    path: "/api/notify/test",
    summary: "Send a test page to the named channels, or to all",
    scope: "write",
    input: z.strictObject({ channels: z.array(z.string()).max(100).default([]) }),
    reply: z.object({ results: z.array(ChannelTest) }),
  }),
};
