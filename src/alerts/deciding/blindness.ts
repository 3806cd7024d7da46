/** A quiet alert is good news only while the signal can see. */
import { z } from "zod";
import { SignalEvent } from "../../schemas/events.js";
import { DAY_MS, HOUR_MS, iso, MINUTE_MS } from "../../schemas/time.js";
import type { Bucket } from "../../schemas/verdict.js";
import { utcMinute } from "../../text/figures.js";
import { BUCKET_MS } from "./counts.js";
import { roughly } from "./sensitivity.js";

export const Blindness = z.object({
  kind: SignalEvent.shape.blindness.unwrap(),
  sinceMs: z.number(),
  reason: z.string(),
});
export type Blindness = z.infer<typeof Blindness>;

export interface Outlook {
  buckets: Bucket[];
  throughMs: number;
  minSessions: number;
  /** Traffic that stopped before this, as imported history has, is no loss. */
  watchedFromMs: number;
}

const MIN_SILENCE_MS = 30 * MINUTE_MS;
/** Far more than chance needs, because traffic comes in clumps. */
const MIN_MISSING = 30;

type Measure = (bucket: Bucket) => number;
const answered: Measure = (bucket) => bucket.evaluated + bucket.errors;

/** The fewest sessions that the same hours had on any of the days before, so that nights and weekends pass. */
function usualIn(buckets: Bucket[], measure: Measure, sinceMs: number, lengthMs: number): number {
  const firstMs = buckets.find(measure)?.startMs ?? Infinity;
  const stepMs = Math.ceil(lengthMs / DAY_MS) * DAY_MS;
  const totals: number[] = [];
  for (let fromMs = sinceMs - stepMs; fromMs >= firstMs && totals.length < 7; fromMs -= stepMs) {
    const within = buckets.filter(({ startMs }) => startMs >= fromMs && startMs < fromMs + lengthMs);
    totals.push(within.reduce((sum, bucket) => sum + measure(bucket), 0));
  }
  return totals.length ? Math.min(...totals) : 0;
}

function silence(outlook: Outlook, measure: Measure): { sinceMs: number; text: string } | null {
  const { buckets, throughMs, watchedFromMs } = outlook;
  const last = buckets.findLast(measure);
  if (!last) return null;
  const sinceMs = last.startMs + BUCKET_MS;
  const lengthMs = throughMs - sinceMs;
  if (sinceMs <= watchedFromMs || lengthMs < MIN_SILENCE_MS) return null;
  const usual = usualIn(buckets, measure, sinceMs, lengthMs);
  if (usual < MIN_MISSING) return null;
  return {
    sinceMs,
    text: `for ${roughly(lengthMs)}, since ${utcMinute(iso(sinceMs))}. Earlier days had at least ${usual} by now`,
  };
}

/** The last half hour with answers, or as much more of the last day as it takes to hold `minSessions`. */
function recentErrors({ buckets, throughMs, minSessions }: Outlook): {
  errors: number;
  total: number;
  sinceMs: number;
} {
  const recent = { errors: 0, total: 0, sinceMs: throughMs };
  for (let index = buckets.length - 1, bucket = buckets[index]; bucket; bucket = buckets[--index]) {
    if (throughMs - bucket.startMs > (recent.total >= minSessions ? MIN_SILENCE_MS : DAY_MS)) break;
    recent.errors += bucket.liveErrors;
    recent.total += answered(bucket);
    recent.sinceMs = bucket.startMs;
  }
  return recent;
}

function begins(outlook: Outlook): Blindness | null {
  const noTraffic = silence(outlook, (bucket) => bucket.seen);
  if (noTraffic) {
    return { kind: "no traffic", sinceMs: noTraffic.sinceMs, reason: `No session has arrived ${noTraffic.text}.` };
  }
  const isCurrent = (outlook.buckets.at(-1)?.startMs ?? 0) >= outlook.throughMs - HOUR_MS;
  if (!isCurrent) return null;
  const { errors, total, sinceMs } = recentErrors(outlook);
  if (total >= outlook.minSessions && errors > total / 2) {
    return { kind: "errors", sinceMs, reason: `The detector failed on ${errors} of the last ${total} sessions.` };
  }
  // A silence of all traffic is judged above, so this one must have lasted up to the last session that came.
  const lastMs = (outlook.buckets.at(-1)?.startMs ?? 0) + BUCKET_MS;
  const noVerdicts = silence({ ...outlook, throughMs: lastMs }, answered);
  if (!noVerdicts) return null;
  const reason = `Sessions arrive, but none has been evaluated ${noVerdicts.text}. Check the scope, and a judge's budget.`;
  return { kind: "no verdicts", sinceMs: noVerdicts.sinceMs, reason };
}

function hasEnded({ kind, sinceMs }: Blindness, outlook: Outlook): boolean {
  if (kind === "errors") {
    const { errors, total } = recentErrors(outlook);
    return total >= outlook.minSessions && errors < total / 4;
  }
  const last = outlook.buckets.findLast(kind === "no traffic" ? (bucket) => bucket.seen : answered);
  return last !== undefined && last.startMs >= sinceMs;
}

/** Gives `current` itself for as long as it lasts. `buckets` end at `throughMs`. */
export function blindnessOf(current: Blindness | null, outlook: Outlook): Blindness | null {
  if (!current) return begins(outlook);
  return hasEnded(current, outlook) ? null : current;
}
