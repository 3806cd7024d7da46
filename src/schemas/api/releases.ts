import { z } from "zod";
import { Moment, Timestamp } from "../time.js";
import { MetricUnit, Period, selectionInput, Tally, WindowReply } from "./measures.js";
import { route } from "./route.js";

export const CanaryVerdict = z.enum(["pass", "worse", "undecided"]);
export type CanaryVerdict = z.infer<typeof CanaryVerdict>;

const Quantiles = z.object({ p50: z.number(), p90: z.number() });

/** If the rates and the traffic stay as they are. */
export const Forecast = z.object({
  /** More evaluated sessions of the canary. */
  sessions: z.number(),
  /** Null when the two releases are no longer running side by side. */
  waitMs: z.number().nullable(),
});
export type Forecast = z.infer<typeof Forecast>;

export const CanarySignal = z.object({
  id: z.string(),
  name: z.string(),
  verdict: CanaryVerdict,
  /** Over the time in which both ran. A metric's session matches if it is far above the other release's usual. */
  canary: Tally,
  other: Tally,
  /** The canary's rate over the other's, hour for hour. For a metric it is the larger ratio of the two quantiles. */
  ratio: z.number().nullable(),
  /** The rate that the canary has to stay under. Null for a metric. */
  limit: z.number().nullable(),
  metric: z.object({ canary: Quantiles, other: Quantiles, unit: MetricUnit }).nullable(),
  /** Null unless it is undecided and a verdict is in sight. */
  forecast: Forecast.nullable(),
  /** What holds it up, other than too few sessions. */
  note: z.string().nullable(),
  /** Sessions of the canary, if it is worse. */
  samples: z.array(z.object({ sessionId: z.string(), sessionKey: z.string(), summary: z.string() })),
});
export type CanarySignal = z.infer<typeof CanarySignal>;

export const Canary = z.object({
  verdict: CanaryVerdict,
  release: z.string(),
  /** These three are null until the release has run beside another. */
  against: z.string().nullable(),
  service: z.string().nullable(),
  environment: z.string().nullable(),
  margin: z.number(),
  /** When both ran. */
  hours: z.array(Period),
  sessions: z.object({ canary: z.number(), other: z.number() }),
  /** The worse ones first, then the undecided. */
  signals: z.array(CanarySignal),
  /** Signals whose scope holds no session of either release. They do not hold up a pass. */
  outOfScope: z.array(z.string()),
  /** Until the whole is decided. */
  forecast: Forecast.nullable(),
  notes: z.array(z.string()),
});
export type Canary = z.infer<typeof Canary>;

export const Release = z.object({
  release: z.string(),
  /** The environments that it had sessions in, the busiest first. */
  environments: z.array(z.string()),
  inProduction: z.boolean(),
  sessions: z.number(),
  /** The hours of its first and last session in the window. */
  ran: Period,
  /** Only the steps that have a session. */
  points: z.array(z.object({ at: Timestamp, sessions: z.number() })),
});
export type Release = z.infer<typeof Release>;

export const ServiceReleases = z.object({
  service: z.string(),
  /** The newest first. */
  releases: z.array(Release),
  /** How many older releases are left out. */
  older: z.number(),
  /** Sessions that name no release. */
  unlabelled: z.number(),
});
export type ServiceReleases = z.infer<typeof ServiceReleases>;

const ReleaseName = z.string("expected a release, as the spans name it").trim().min(1).max(200);
const MARGIN_HELP = "expected a multiple of the other release's rate from 1 to 100, such as 1.5";

export const releaseRoutes = {
  listReleases: route({
    method: "GET",
    path: "/api/releases",
    summary: "Each service's releases, with their traffic over time",
    scope: "read",
    input: z.object({
      ...selectionInput,
      limit: z.coerce.number().int().min(1).max(200).default(10).describe("Releases for each service"),
    }),
    reply: z.object({ window: WindowReply, stepMs: z.number(), services: z.array(ServiceReleases) }),
  }),
  getCanary: route({
    method: "GET",
    path: "/api/canary",
    summary: "Whether a release is safe, across all signals: pass, worse or undecided. It may be asked again and again",
    scope: "read",
    input: z.object({
      release: ReleaseName,
      against: z.string().trim().max(200).optional().describe("Default: the earlier release that ran most beside it"),
      margin: z.coerce.number(MARGIN_HELP).min(1, MARGIN_HELP).max(100, MARGIN_HELP).default(1.5),
      signals: z
        .union([z.string(), z.array(z.string())])
        .optional()
        .describe("Signal ids, joined by commas; default: all that have a detector and are not ignored"),
      service: z.string().max(1000).optional().describe("Default: the one that runs the release"),
      environment: z.string().max(1000).optional().describe("Default: its busiest production environment"),
      since: Moment.default("30d"),
      until: Moment.optional(),
    }),
    reply: Canary,
  }),
};
