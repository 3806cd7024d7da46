import { z } from "zod";
import { Timestamp } from "../time.js";
import { route } from "./route.js";

export const DeadLetter = z.object({
  offset: z.number().describe("Its place in the dead-letter topic"),
  failedAt: Timestamp,
  reason: z.string(),
  source: z.object({ partition: z.number(), offset: z.number() }).describe("Where it was in the main topic"),
  bytes: z.number(),
  spans: z.number().nullable().describe("Null if the record cannot be decoded"),
  traceIds: z.array(z.string()).describe("The first few"),
});
export type DeadLetter = z.infer<typeof DeadLetter>;

export const deadLetterRoutes = {
  listDeadLetters: route({
    method: "GET",
    path: "/api/dead-letters",
    summary: "Kafka records that could not be stored, oldest first (cluster only)",
    scope: "read",
    input: z.object({ limit: z.coerce.number().int().min(1).max(1000).default(20) }),
    reply: z.object({ total: z.number(), deadLetters: z.array(DeadLetter) }),
  }),
  redriveDeadLetters: route({
    method: "POST",
    path: "/api/dead-letters/redrive",
    summary: "Hand the dead letters to the detector workers again (cluster only)",
    scope: "write",
    input: z.strictObject({
      discardUnreadable: z.boolean().default(false).describe("Drop those that this version cannot decode"),
    }),
    reply: z.object({ redriven: z.number(), discarded: z.number() }),
  }),
};
