import { z } from "zod";
import { Duration, Moment, Timestamp } from "../time.js";
import { VerdictStatus } from "../verdict.js";
import { route } from "./route.js";

/** A form sends its empty fields too. */
const filter = (about: string, maxLength = 1000): z.ZodOptional<z.ZodString> =>
  z.string().trim().max(maxLength).optional().describe(about);

/** A session must pass every filter that is given. */
export const SessionFilters = z.object({
  user: filter("A user's id, as the agent sent it"),
  text: filter("A phrase in a message, a tool call, an error, a document or feedback, in any letter case"),
  id: filter("A session's id or key, or the id of one of its traces"),
  since: Moment.optional().describe("Default: all that is stored"),
  until: Moment.optional(),
  environment: filter("The environment"),
  service: filter("The service"),
  release: filter("The release"),
  model: filter("A model that the session called"),
  tool: filter("A tool that the session called"),
  score: filter("A score's name, alone or with a comparison, such as helpful<0.5"),
  signal: filter("A signal whose current detector matched the session"),
  verdict: VerdictStatus.optional().describe("With signal: another verdict than match"),
  where: filter("A CEL condition or rule over the session's fields", 20_000),
});
export type SessionFilters = z.infer<typeof SessionFilters>;

/** The words that matched, as they were stored, between what stands before and after them. */
export const TextMatch = z.object({
  /** Such as "user", "assistant", "tool refund" or "feedback". */
  source: z.string(),
  /** The step that holds them. */
  seq: z.number().nullable(),
  before: z.string(),
  text: z.string(),
  after: z.string(),
});
export type TextMatch = z.infer<typeof TextMatch>;

export const FoundSession = z.object({
  id: z.string(),
  sessionKey: z.string(),
  userId: z.string(),
  startedAt: Timestamp,
  endedAt: Timestamp,
  environment: z.string(),
  service: z.string(),
  release: z.string(),
  models: z.array(z.string()),
  tools: z.array(z.string()),
  traces: z.number(),
  costUsd: z.number(),
  scores: z.record(z.string(), z.number()),
  signals: z.array(z.string()).describe("The signals that match it"),
  opening: z.string().describe("The start of the user's first message; empty once the content has expired"),
  matches: z.array(TextMatch).describe("Up to three places that text or where matched"),
});
export type FoundSession = z.infer<typeof FoundSession>;

export const SessionList = z.object({
  sessions: z.array(FoundSession),
  nextCursor: z.string().nullable().describe("Null once the search has reached the oldest session"),
  /** Null without `where`. The counts run on from one page to the next. */
  progress: z
    .object({
      read: z.number(),
      total: z.number().describe("The sessions that pass the other filters"),
      errors: z.number().describe("Sessions on which the expression failed"),
      firstError: z.string().nullable().describe("The first failure on this page"),
    })
    .nullable(),
  notes: z.array(z.string()).describe("Why the list may lack a session"),
});
export type SessionList = z.infer<typeof SessionList>;

const Values = z.array(z.string());

export const FilterValues = z.object({
  environments: Values,
  services: Values,
  releases: Values,
  models: Values,
  tools: Values,
  scores: Values,
});
export type FilterValues = z.infer<typeof FilterValues>;

export const searchRoutes = {
  listSessions: route({
    method: "GET",
    path: "/api/sessions",
    summary: "Find sessions by user, phrase, id, labels, score, signal or CEL, newest first",
    scope: "read",
    input: SessionFilters.extend({
      limit: z.coerce.number().int().min(1).max(1000).default(50),
      cursor: z.string().max(1000).optional(),
      within: Duration.default("20s").describe(
        "How long a search with where may read before it answers with what it has, and a cursor; at most 1m",
      ),
      format: z
        .enum(["json", "table", "jsonl", "csv"])
        .default("json")
        .describe("With jsonl or csv the reply is a file, and the header x-next-cursor holds the cursor"),
    }),
    reply: SessionList,
  }),
  listFilterValues: route({
    method: "GET",
    path: "/api/filter-values",
    summary: "The commonest values of each filter among recent sessions",
    scope: "read",
    input: z.object({ since: Moment.default("7d") }),
    reply: FilterValues,
  }),
};
