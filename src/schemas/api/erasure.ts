import { z } from "zod";
import { Timestamp } from "../time.js";
import { route } from "./route.js";

const Id = z.string().min(1, "an id cannot be empty").max(1000);
const Ids = z.union([Id, z.array(Id).max(1000, "name at most 1,000 at a time")]);

export const Erasure = z.object({
  dryRun: z.boolean(),
  sessions: z.number(),
  traces: z.number(),
  labels: z.number(),
  /** Copies of these in dataset files are out of the server's reach. */
  cases: z.array(z.object({ signalId: z.string(), id: z.string() })),
});
export type Erasure = z.infer<typeof Erasure>;

export const erasureRoutes = {
  forget: route({
    method: "POST",
    path: "/api/forget",
    summary: "Erase a user's or a session's data for good, and refuse it from now on",
    scope: "write",
    input: z.strictObject({
      user: Ids.optional().describe("User ids, as the agent sent them or as Signals shows them"),
      session: Ids.optional().describe("Session ids, each of which covers every environment, or session keys"),
      dryRun: z.boolean().default(false),
    }),
    reply: Erasure,
  }),
  trustClock: route({
    method: "POST",
    path: "/api/trust-clock",
    summary: "Say that the server's clock is right, so that retention goes on after a jump",
    scope: "write",
    input: z.strictObject({}),
    reply: z.object({ now: Timestamp, wasHeld: z.boolean() }),
  }),
};
