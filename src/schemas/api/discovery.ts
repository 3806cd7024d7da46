import { z } from "zod";
import { Moment, Timestamp } from "../time.js";
import { trafficInput, WindowReply } from "./measures.js";
import { route } from "./route.js";

export const GroupExample = z.object({
  sessionId: z.string(),
  sessionKey: z.string(),
  seq: z.number().nullable().default(null).describe("The step that failed"),
  at: Timestamp,
  text: z.string(),
});
export type GroupExample = z.infer<typeof GroupExample>;

/** Failures that look alike and that no signal covers. It is a candidate, and never becomes a signal by itself. */
export const FailureGroup = z.object({
  id: z.string(),
  by: z.enum(["signature", "meaning"]),
  title: z.string(),
  occurrences: z.number(),
  sessions: z.number(),
  users: z.number(),
  firstSeenAt: Timestamp,
  lastSeenAt: Timestamp,
  examples: z.array(GroupExample),
  sessionKeys: z.array(z.string()).default([]).describe("Up to 20 of its sessions, for the preview of its draft"),
  /** A signal file for a person to review and apply. */
  draft: z.object({ id: z.string(), yaml: z.string() }),
});
export type FailureGroup = z.infer<typeof FailureGroup>;

export const Discovery = z.object({
  window: WindowReply,
  /** Sessions with an error or a low score that were read. */
  examined: z.number(),
  /** The window holds more of them than `limit`; the newest were read. */
  limited: z.boolean(),
  /** Failures left out because a signal already matches them. */
  covered: z.number(),
  meaning: z.object({
    /** Sessions with a low score and no error. */
    sessions: z.number(),
    /** Those of them that are in no group. */
    ungrouped: z.number(),
    model: z.string().nullable(),
    /** Why they could not be grouped, and what to do. */
    problem: z.string().nullable(),
  }),
  /** Largest first. */
  groups: z.array(FailureGroup),
});
export type Discovery = z.infer<typeof Discovery>;

export const discoveryRoutes = {
  discover: route({
    method: "GET",
    path: "/api/discovery",
    summary: "Groups of failures that no signal covers, each with a draft signal file",
    scope: "read",
    input: z.object({
      since: Moment.default("30d"),
      ...trafficInput,
      limit: z.coerce.number().int().min(1).max(20_000).default(2000).describe("The most sessions to read"),
      all: z.union([z.boolean(), z.stringbool()]).default(false).describe("Include the failures that a signal covers"),
      meaning: z.union([z.boolean(), z.stringbool()]).default(true).describe("If false, no embedding model is asked"),
    }),
    reply: Discovery,
  }),
};
