/**
 * All watches of a signal share its one budget of false alarms. The watch on all traffic is set for the whole of it,
 * and uses about two thirds, because evidence must also last. The others get these parts, however many slices there are.
 */
import { DAY_MS } from "../../schemas/time.js";
import { BUCKET_MS } from "./counts.js";

export const BUDGET_PARTS = { launches: 0.1, cohorts: 0.1, creep: 0.05 };

export const BUCKETS_PER_DAY = DAY_MS / BUCKET_MS;

/** The evidence that chance alone reaches about once in so many days, given how many tries a day it gets. */
export function thresholdFor(triesPerDay: number, days: number): number {
  return Math.max(2.5, Math.log(1 + days * Math.min(BUCKETS_PER_DAY, triesPerDay)));
}

/** The evidence against a rise that each session gives when there is none. A try lasts until that comes to 1. */
export function divergence(from: number, to: number): number {
  return from * Math.log(from / to) + (1 - from) * Math.log((1 - from) / (1 - to));
}
