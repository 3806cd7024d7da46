import { z } from "zod";
import { Moment, Timestamp } from "../time.js";
import { Funnel, trafficInput, WindowReply } from "./measures.js";
import { route } from "./route.js";

export const GAP_FIELDS = ["sessionId", "userId", "release", "content"] as const;

/** A gap in a smaller share of the sessions is listed, but is not a finding. */
export const NOTABLE_SHARE = 0.1;

/** Sessions that lack something which Signals needs. */
export const Gap = z.object({
  field: z.enum(GAP_FIELDS),
  sessions: z.number(),
  /** Of the evaluated sessions in the window; null when there are none. */
  share: z.number().nullable(),
  fix: z.string(),
});
export type Gap = z.infer<typeof Gap>;

export const SignalStatus = z.object({
  id: z.string(),
  state: z.string(),
  detectorVersion: z.number(),
  sessions: Funnel,
  /** Where the funnel runs dry and what to do, or null when there is nothing to say. */
  note: z.string().nullable(),
  /** Whether the note is among the findings. */
  needsAttention: z.boolean(),
});
export type SignalStatus = z.infer<typeof SignalStatus>;

export const WATCHED_JOBS = ["alert pass", "retention", "rollups"] as const;
export type WatchedJob = (typeof WATCHED_JOBS)[number];

const Commonest = z.array(z.object({ name: z.string(), sessions: z.number() }));

export const Status = z.object({
  window: WindowReply,
  /** What needs attention, most pressing first, each in a sentence that says what to do. */
  findings: z.array(z.string()),
  lastReceivedAt: Timestamp.nullable(),
  /** Counted by UTC day of arrival, redeliveries included. */
  spans: z.object({
    accepted: z.number(),
    rejected: z.number(),
    reasons: z.array(z.object({ reason: z.string(), count: z.number() })),
  }),
  /** Exports refused whole, by HTTP status. It covers only the process that answers, since its start. */
  refusedRequests: z.array(z.object({ status: z.number(), count: z.number() })),
  /** `dropped` were answered with success and not kept, because they are no events of an agent. */
  logs: z.object({ accepted: z.number(), dropped: z.number().default(0) }),
  dialects: z.array(z.object({ name: z.string(), spans: z.number() })),
  sessions: z.object({ total: z.number(), partial: z.number(), missing: z.array(Gap) }),
  /** Sessions whose id is that of a model's response, so that each turn counts as a session. */
  namedByResponse: z.number().default(0),
  /** Models whose calls count as free, because neither the price list nor `prices` has them. */
  unpricedModels: z.array(z.object({ model: z.string(), sessions: z.number() })).default([]),
  /** Sessions with no step of an agent, such as health checks. They are in no other figure unless `counted`. */
  emptySessions: z.object({
    total: z.number(),
    /** Later than the window's start when that holds more than a million traces. `sharedSessions` starts here too. */
    from: Timestamp,
    counted: z.boolean(),
    /** Their commonest outermost spans, and the instrumentation scopes of those. */
    spans: Commonest,
    scopes: Commonest,
  }),
  /** Sessions with several users, and the one with the most. */
  sharedSessions: z.object({ total: z.number(), example: z.object({ id: z.string(), users: z.number() }).nullable() }),
  /** Why embedded mode cannot store exports, such as a full disk. */
  storageProblem: z.string().nullable(),
  backlog: z.object({
    /** Sessions that wait for their quiet period or for a worker. */
    queued: z.number(),
    /** Those whose quiet period is over. */
    due: z.number(),
    oldestDueAt: Timestamp.nullable(),
    quietPeriod: z.string().default("").describe("How long a session must be quiet before it is evaluated"),
    /** Sessions that wait for a judge. */
    judge: z.number(),
  }),
  /** What waits in Kafka. Null in embedded mode. */
  stream: z
    .object({ records: z.number(), ageMs: z.number(), deadLetters: z.number(), problem: z.string().nullable() })
    .nullable(),
  /** Background work, in whichever process ran it. `error` is null unless its latest run failed. */
  jobs: z.array(
    z.object({ name: z.enum(WATCHED_JOBS), lastSucceededAt: Timestamp.nullable(), error: z.string().nullable() }),
  ),
  /** Set while retention deletes nothing, because the clock jumped between these two times. */
  retentionHold: z.object({ from: Timestamp, to: Timestamp, until: Timestamp }).nullable(),
  signals: z.array(SignalStatus),
  /** Pages that a channel has not taken. It is still being tried unless `permanent`. */
  failedDeliveries: z.array(
    z.object({ signalId: z.string(), channel: z.string(), at: Timestamp, error: z.string(), permanent: z.boolean() }),
  ),
});
export type Status = z.infer<typeof Status>;

export const statusRoutes = {
  getStatus: route({
    method: "GET",
    path: "/api/status",
    summary: "Why the system is quiet: what arrived, what was refused, what is missing, and each signal's funnel",
    scope: "read",
    input: z.object({ since: Moment.default("30d"), ...trafficInput }),
    reply: Status,
  }),
};
