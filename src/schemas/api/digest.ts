import { z } from "zod";
import { Moment } from "../time.js";
import { Metric, MetricUnit, Tally, trafficInput, WindowReply } from "./measures.js";
import { route } from "./route.js";

const Figures = Tally.extend({ metric: Metric.extend({ unit: MetricUnit }).optional() });
const Entry = z.object({ id: z.string(), name: z.string(), owner: z.string(), now: Figures });
const Moved = Entry.extend({ before: Figures });

export const Digest = z.object({
  window: WindowReply,
  /** As long as the window, and just before it. */
  previous: WindowReply,
  worse: z.array(Moved),
  better: z.array(Moved),
  new: z.array(Entry).describe("Signals that were created in the window"),
  blind: z.array(Entry.extend({ reason: z.string() })).describe("Signals whose rate cannot be trusted"),
  open: z.array(Entry.extend({ state: z.string() })).describe("Signals that are escalating or regressed now"),
  steady: z.number().describe("Signals with no significant change"),
  uncompared: z.number().describe("Signals with no verdicts in the previous window"),
});
export type Digest = z.infer<typeof Digest>;

const input = { since: Moment.default("7d"), ...trafficInput };

export const digestRoutes = {
  getDigest: route({
    method: "GET",
    path: "/api/digest",
    summary: "What got better and worse, what is new, and what is blind",
    scope: "read",
    input: z.object(input),
    reply: Digest,
  }),
  sendDigest: route({
    method: "POST",
    path: "/api/digest/send",
    summary: "Send the digest to the channels under digest.notify now",
    scope: "write",
    input: z.strictObject(input),
    reply: Digest.extend({ sent: z.array(z.object({ channel: z.string(), error: z.string().nullable() })) }),
  }),
};
