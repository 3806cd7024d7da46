/** The window behind `above`, which needs no baseline. */
import { z } from "zod";
import { DAY_MS, HOUR_MS } from "../../schemas/time.js";
import { type Count, totalOf } from "./counts.js";
import type { Tuning } from "./tuning.js";

export const CeilingWindow = z.array(z.object({ startMs: z.number(), evaluated: z.number(), matched: z.number() }));

/** Keeps the last hour, and as much more of the last day as it takes to hold `minSessions`. */
export function slideWindow(window: Count[], count: Count, { minSessions }: Tuning): void {
  window.push(count);
  let { evaluated } = totalOf(window);
  for (let oldest = window[0]; oldest; oldest = window[0]) {
    const ageMs = count.startMs - oldest.startMs;
    if (ageMs < (evaluated - oldest.evaluated >= minSessions ? HOUR_MS : DAY_MS)) return;
    evaluated -= oldest.evaluated;
    window.shift();
  }
}

export function isAbove(window: Count[], { above, minSessions }: Tuning): boolean {
  if (above === null) return false;
  const { evaluated, matched } = totalOf(window);
  return evaluated >= minSessions && matched / evaluated > above;
}
