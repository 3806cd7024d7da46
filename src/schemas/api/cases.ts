import { z } from "zod";
import { Case } from "../case.js";
import { selectionInput } from "./measures.js";
import { route } from "./route.js";

export const Dataset = z.object({
  signal: z.string(),
  /** A hash of the cases' content. */
  version: z.string(),
  cases: z.array(Case),
  sessionKeys: z.record(z.string(), z.string()).default({}).describe("By case id, the session that it was cut from"),
  withdrawn: z
    .array(z.object({ id: z.string(), name: z.string(), reason: z.string() }))
    .default([])
    .describe("Cases whose session has since been labelled the other way. They are not among the cases"),
});
export type Dataset = z.infer<typeof Dataset>;

export const Promotion = Dataset.extend({
  /** The ids of the cases that this request added. `cases` is the whole dataset. */
  added: z.array(z.string()),
  skipped: z.array(z.object({ session: z.string(), reason: z.string() })),
  reason: z.string().nullable().default(null).describe("Why no case was added"),
});
export type Promotion = z.infer<typeof Promotion>;

export const caseRoutes = {
  listCases: route({
    method: "GET",
    path: "/api/signals/:id/cases",
    summary: "A signal's dataset of regression cases",
    scope: "read",
    input: z.object({ id: z.string() }),
    reply: Dataset,
  }),
  promoteCases: route({
    method: "POST",
    path: "/api/signals/:id/cases",
    summary: "Add varied matched sessions to a signal's dataset of regression cases",
    scope: "write",
    input: z.strictObject({
      id: z.string(),
      limit: z
        .int()
        .min(1)
        .max(1000)
        .default(10)
        .describe("How many sessions to choose; those that are in the dataset already count"),
      ...selectionInput,
      session: z
        .union([z.string(), z.array(z.string()).max(1000)])
        .optional()
        .describe("Promote these sessions, by id or key, and no others"),
      examples: z.boolean().default(false).describe("Promote the signal's examples instead"),
      labelled: z.boolean().default(false).describe("Promote sessions that people labelled instead"),
    }),
    reply: Promotion,
  }),
};
