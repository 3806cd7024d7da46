/** Persistence: a condition must last before it fires the alert, and so must the calm before it ends. */
import { z } from "zod";
import type { Tuning } from "./tuning.js";

export const Latch = z.object({
  firedMs: z.number().nullable(),
  /** Since when the condition for the next change has held. */
  heldMs: z.number().nullable(),
});
export type Latch = z.infer<typeof Latch>;

export const newLatch = (): Latch => ({ firedMs: null, heldMs: null });

export interface Reading {
  /** The end of the bucket. */
  atMs: number;
  hasTraffic: boolean;
  raised: boolean;
  calm: boolean;
}

/** Says whether the latch changed. Time alone can end an alert, but only a bucket with traffic can start one. */
export function turnLatch(latch: Latch, reading: Reading, tuning: Pick<Tuning, "forMs" | "keepFiringMs">): boolean {
  const firing = latch.firedMs !== null;
  if (!firing && !reading.hasTraffic) return false;
  if (!(firing ? reading.calm : reading.raised)) {
    latch.heldMs = null;
    return false;
  }
  latch.heldMs ??= reading.atMs;
  if (reading.atMs - latch.heldMs < (firing ? tuning.keepFiringMs : tuning.forMs)) return false;
  latch.firedMs = firing ? null : reading.atMs;
  latch.heldMs = null;
  return true;
}
