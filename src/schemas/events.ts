import { z } from "zod";

/** A fact about a signal, written to the outbox in the same transaction as the change that it reports. */
export const SignalEvent = z.object({
  format: z.literal(1).default(1),
  type: z.enum(["escalated", "recovered", "regressed", "resolved", "ignored", "blind", "sighted"]),
  signalId: z.string(),
  detectorVersion: z.number(),
  atMs: z.number(),
  incidentId: z.string().optional(),
  /** Why, in a sentence for the reader of the page. */
  reason: z.string().default(""),
  /** The stretch of traffic that caused it. */
  evidence: z
    .object({
      fromMs: z.number(),
      toMs: z.number(),
      evaluated: z.number(),
      matched: z.number(),
      baselineRate: z.number().nullable(),
    })
    .optional(),
  /** Set when an incident fires again within its cooldown: when that cooldown ends. */
  cooldownUntilMs: z.number().optional(),
  /** Why a signal went blind. */
  blindness: z.enum(["no traffic", "no verdicts", "errors"]).optional(),
  /** The key of the session that reopened a resolved signal. */
  sessionKey: z.string().optional(),
});
export type SignalEvent = z.infer<typeof SignalEvent>;
