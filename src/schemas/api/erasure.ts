import { z } from "zod";
import { route } from "./route.js";

const Id = z.string().min(1).max(1000);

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
      user: Id.optional().describe("A user id, as the agent sent it or as Signals shows it"),
      session: Id.optional().describe("A session id, which covers every environment, or a session key"),
      dryRun: z.boolean().default(false),
    }),
    reply: Erasure,
  }),
};
