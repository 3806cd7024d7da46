import { floorTo, HOUR_MS, MINUTE_MS } from "../../schemas/time.js";

export const BUCKET_MS = 5 * MINUTE_MS;

/** Sessions, never scaled up for sampling. */
export interface Share {
  evaluated: number;
  matched: number;
}

export interface Count extends Share {
  startMs: number;
}

export function totalOf(shares: Share[]): Share {
  const total = { evaluated: 0, matched: 0 };
  for (const share of shares) {
    total.evaluated += share.evaluated;
    total.matched += share.matched;
  }
  return total;
}

/** The hours in which anything was evaluated. `buckets` are in order of time. */
export function hourlyCounts(buckets: Count[]): Count[] {
  const hours: Count[] = [];
  let hour: Count | undefined;
  for (const { startMs, evaluated, matched } of buckets) {
    if (!evaluated) continue;
    if (!hour || startMs >= hour.startMs + HOUR_MS) {
      hour = { startMs: floorTo(startMs, HOUR_MS), evaluated: 0, matched: 0 };
      hours.push(hour);
    }
    hour.evaluated += evaluated;
    hour.matched += matched;
  }
  return hours;
}
