import { z } from "zod";
import { DetectorKind, PRIORITIES, SEVERITIES, Share, SignalDefinition, SignalState, Tag } from "../signal.js";
import { Duration, Moment, Timestamp } from "../time.js";
import { DeliveryState, Page } from "./alerts.js";
import { Alignment } from "./calibration.js";
import {
  Comparison,
  Concentration,
  Funnel,
  Metric,
  MetricSeries,
  MetricUnit,
  Rate,
  Series,
  Slice,
  selectionInput,
  WindowReply,
} from "./measures.js";
import { route } from "./route.js";

export const HistoryEntry = z.object({
  at: Timestamp,
  actor: z.string(),
  action: z.string(),
  /** What happened, in a sentence. */
  note: z.string(),
});
export type HistoryEntry = z.infer<typeof HistoryEntry>;

/** The page of a signal that is firing or has regressed. Its figures are those of the moment that it was made. */
export const TroubleSummary = Page.pick({
  ...{ type: true, at: true, reason: true, cause: true, evidence: true, concentration: true, slice: true },
  ...{ environments: true, services: true, releases: true, users: true, metric: true, related: true },
} as const).extend({
  /** The first is the one to read first. */
  sessions: z.array(z.object({ id: z.string(), key: z.string() })),
  /** Its best fate on any channel, or "none" if it had no channel to go to. */
  delivery: z.enum([...DeliveryState.options, "none"]),
});
export type TroubleSummary = z.infer<typeof TroubleSummary>;

export const SignalSummary = z.object({
  id: z.string(),
  name: z.string(),
  definition: z.string(),
  state: SignalState,
  /** Whether an incident is open. A regressed signal can be firing too. */
  firing: z.boolean(),
  owner: z.string(),
  priority: z.enum(PRIORITIES),
  severity: z.enum(SEVERITIES),
  tags: z.array(z.string()).default([]),
  detectorKind: DetectorKind,
  detectorVersion: z.number(),
  sampling: z.number(),
  mutedUntil: Timestamp.nullable(),
  /** The fix release of a resolved signal, while production has run neither it nor a later one. */
  awaitedRelease: z.string().nullable(),
  window: WindowReply,
  firstSeenAt: Timestamp.nullable(),
  lastSeenAt: Timestamp.nullable(),
  sessions: Funnel,
  /** How many of all eligible sessions really fail. Null unless the detector is sampled or its rate is corrected. */
  estimatedMatched: Rate.nullable(),
  occurrences: z.number(),
  traces: z.object({ affected: z.number(), eligible: z.number() }),
  users: z.object({ affected: z.number(), eligible: z.number() }),
  /** The model cost of the matched sessions, and of all eligible ones. */
  costUsd: z.number(),
  eligibleCostUsd: z.number(),
  /** What the evaluated sessions hold, and so what the affected ones are a part of. Null unless the detector is sampled. */
  sample: z.object({ traces: z.number(), users: z.number(), costUsd: z.number() }).nullable(),
  /** The share that the detector matched. Null for a metric. */
  rate: Rate.nullable(),
  /** The share that really fails, going by random labels. Null until the detector is calibrated. */
  correctedRate: Rate.nullable(),
  /** Null unless it is a metric with sessions in the window. */
  metric: Metric.nullable(),
  metricUnit: MetricUnit,
  /** Why the figures may not stand for all sessions. */
  caveats: z.array(z.string()),
  trouble: TroubleSummary.nullable(),
  series: Series,
});
export type SignalSummary = z.infer<typeof SignalSummary>;

export const SignalDetail = SignalSummary.extend({
  createdAt: Timestamp,
  /** The signal as applied, without its example sessions. */
  file: SignalDefinition.omit({ examples: true }),
  by: z.string(),
  /** All that `by` may be. */
  dimensions: z.array(z.string()),
  slices: z.array(Slice),
  /** For a metric: its six newest releases, in the steps of `series`. */
  metricByRelease: z.array(MetricSeries),
  /** The share of evaluated sessions that lack the label. */
  unlabelledShare: z.number().nullable(),
  concentration: Concentration.nullable(),
  releases: z.array(z.object({ release: z.string(), firstSeenAt: Timestamp })),
  versions: z.array(z.object({ version: z.number(), createdAt: Timestamp })),
  incidents: z.array(z.object({ id: z.string(), openedAt: Timestamp, closedAt: Timestamp.nullable() })),
  resolution: z
    .object({
      at: Timestamp,
      release: z.string().nullable(),
      service: z.string().nullable(),
      below: z.number().nullable(),
    })
    .nullable(),
  alignment: Alignment.nullable(),
  warnings: z.array(z.string()),
  representativeSessions: z.array(z.string()),
  /** The fix has the kind "fix". Those of the definition have "link", and may have a title. */
  links: z.array(z.object({ kind: z.string(), url: z.string(), title: z.string().optional() })),
  history: z.array(HistoryEntry),
});
export type SignalDetail = z.infer<typeof SignalDetail>;

export const OccurrenceReply = z.object({
  sessionId: z.string(),
  /** Names the session even when its id is used in several environments. */
  sessionKey: z.string(),
  userId: z.string(),
  at: Timestamp,
  release: z.string(),
  traceId: z.string(),
  spanId: z.string(),
  seq: z.number().nullable(),
  summary: z.string(),
  reason: z.string(),
});
export type OccurrenceReply = z.infer<typeof OccurrenceReply>;

export const WriterSource = z.enum(["file", "screen", "api"]);
export type WriterSource = z.infer<typeof WriterSource>;

export const WRITTEN_WHERE: Record<WriterSource, string> = {
  file: "from a file",
  screen: "on screen",
  api: "through the API",
};

export const Applied = z.object({
  id: z.string(),
  change: z.enum(["created", "new version", "updated", "unchanged", "conflict"]),
  detectorVersion: z.number(),
  /** With the change "conflict" nothing was saved. The difference is what saving would do to the server's text. */
  conflict: z.object({ reason: z.string(), difference: z.string() }).optional(),
  /** A judge costs money, so its backfill is only "offered". Absent when no stored session needs one. */
  backfill: z.enum(["started", "offered"]).optional(),
  warnings: z.array(z.string()),
});
export type Applied = z.infer<typeof Applied>;

const id = z.string();
const flag = z.union([z.boolean(), z.stringbool()]).default(false);
const note = z.string().max(2000).optional();
const historySeen = z
  .int()
  .min(0)
  .optional()
  .describe("How many entries of the history you have seen. The reply is 409 if a later one changed the same thing");

function action<Shape extends z.ZodRawShape>(name: string, summary: string, shape: Shape) {
  const input = z.strictObject({ id, note, historySeen, ...shape });
  return route({
    method: "POST",
    path: `/api/signals/:id/${name}`,
    summary,
    scope: "write",
    input,
    reply: SignalDetail,
  });
}

export const signalRoutes = {
  listSignals: route({
    method: "GET",
    path: "/api/signals",
    summary: "List signals with their rates, escalating and regressed ones first",
    scope: "read",
    input: z.object({
      ...selectionInput,
      state: SignalState.optional(),
      owner: z.string().optional(),
      users: z
        .union([z.boolean(), z.stringbool()])
        .default(true)
        .describe("False is quicker: it leaves every count of users at 0"),
      tag: Tag.optional(),
    }),
    reply: z.object({ signals: z.array(SignalSummary), usersCounted: z.boolean() }),
  }),
  getSignal: route({
    method: "GET",
    path: "/api/signals/:id",
    summary: "One signal with its measures, slices and history",
    scope: "read",
    input: z.object({ id, ...selectionInput, by: z.string().default("release") }),
    reply: SignalDetail,
  }),
  applySignal: route({
    method: "PUT",
    path: "/api/signals/:id",
    summary: "Create or update a signal",
    scope: "write",
    input: SignalDefinition.extend({
      dryRun: flag,
      source: WriterSource.default("api").describe("A file does not replace an edit that was made elsewhere"),
      basedOn: z.string().optional().describe("The revision that this is a change of; any other is a conflict"),
      force: flag.describe("Save in spite of a conflict"),
      backfill: flag.describe("Run a new detector version on the stored sessions, unless it is a judge"),
    }),
    reply: Applied,
  }),
  listOccurrences: route({
    method: "GET",
    path: "/api/signals/:id/occurrences",
    summary: "A signal's occurrences, newest first",
    scope: "read",
    input: z.object({
      id,
      ...selectionInput,
      limit: z.coerce.number().int().min(1).max(1000).default(50),
      cursor: z.string().optional(),
    }),
    reply: z.object({ occurrences: z.array(OccurrenceReply), nextCursor: z.string().nullable() }),
  }),
  compareSignal: route({
    method: "GET",
    path: "/api/signals/:id/compare",
    summary: "Compare two releases, or the time before and after a fix",
    scope: "read",
    input: z.object({
      id,
      ...selectionInput,
      before: z.string().optional(),
      after: z.string().optional(),
      at: Moment.optional(),
    }),
    reply: Comparison,
  }),
  resolveSignal: action("resolve", "Mark a signal as fixed, and watch for its return", {
    release: z.string().trim().min(1).max(200).optional(),
    service: z.string().trim().min(1).max(200).optional().describe("Default: the one that ran the release"),
    fix: z.url({ protocol: /^https?$/, error: "expected an http or https address" }).optional(),
    below: Share.optional(),
  }),
  ignoreSignal: action("ignore", "Archive a signal as noise, and stop evaluating it", {}),
  reopenSignal: action("reopen", "Open a resolved or ignored signal again", {}),
  assignSignal: action("assign", "Give a signal to an owner", { owner: z.string().trim().max(200) }),
  muteSignal: action("mute", "Hold back a signal's pages for a time; 0s unmutes", { for: Duration.default("24h") }),
};
