import type { Selection } from "../schemas/selection.js";
import { HOUR_MS } from "../schemas/time.js";
import type { Bucket } from "../schemas/verdict.js";
import { cellsOf } from "./rollups/rollup.js";
import { BUCKETS } from "./rollups/shapes.js";
import { type DetectorVersion, detectorNamed } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

interface ServiceRelease {
  service: string;
  release: string;
}

/** Which live verdicts may page, after a person has resolved the signal. */
export interface Freshness {
  afterMs: number;
  /** Releases from before the fix. There can be thousands, so they are never sent to the engine. */
  staleReleases: readonly ServiceRelease[];
}

export type CountedDetector = DetectorVersion & Partial<Pick<Freshness, "staleReleases">>;

type Counts = [number, number, number, number, number, number, number, number];

function bucketOf([startMs, seen, evaluated, matched, errors, liveEvaluated, liveMatched, liveErrors]: Counts): Bucket {
  return { startMs, seen, evaluated, matched, errors, liveEvaluated, liveMatched, liveErrors };
}

const COUNTS = ["seen", "evaluated", "matched", "errors", "liveEvaluated", "liveMatched", "liveErrors"] as const;

/** Adds up the buckets that start at the same time. */
function merged(buckets: Bucket[]): Bucket[] {
  const byStart = new Map<number, Bucket>();
  for (const bucket of buckets) {
    const sum = byStart.get(bucket.startMs);
    if (!sum) byStart.set(bucket.startMs, bucket);
    else for (const name of COUNTS) sum[name] += bucket[name];
  }
  return [...byStart.values()].sort((a, b) => a.startMs - b.startMs);
}

const nameOf = ({ service, release }: ServiceRelease): string => JSON.stringify([service, release]);

/**
 * By signal key: the sessions by their last activity, in order of time. A step is a multiple of five minutes, and one
 * with no verdict has no bucket.
 */
export async function readBuckets(
  warehouse: Warehouse,
  detectors: CountedDetector[],
  { window, stepMs, afterMs }: { window: Selection; stepMs: number; afterMs: number },
): Promise<Map<string, Bucket[]>> {
  const keys = detectors.some(({ staleReleases }) => staleReleases?.length) ? "detector, service, release" : "detector";
  const isRecent = `hourMs + ${HOUR_MS} > ${afterMs}`;
  // One row for each signal: a month of buckets as rows of their own would cost more to parse than to count.
  const rows = await warehouse.select<ServiceRelease & { detector: string; buckets: Counts[] }>(
    `SELECT ${keys}, arraySort(counts -> counts[1], groupArray(bucket)) AS buckets FROM (
       SELECT ${keys}, [toUInt64(startMs - startMs % ${stepMs}) AS step, sum(seen), sum(evaluated), sum(matches),
         sum(errors), sumIf(liveEvaluated, ${isRecent}), sumIf(liveMatches, ${isRecent}), sum(liveErrors)] AS bucket
       FROM ${cellsOf(BUCKETS, { window, detectors, afterMs })} GROUP BY ${keys}, step)
     GROUP BY ${keys}`,
  );
  const stale = new Map(detectors.map((one) => [one.signalKey, new Set(one.staleReleases?.map(nameOf))]));
  const parts = new Map<string, Bucket[][]>(detectors.map(({ signalKey }) => [signalKey, []]));
  for (const row of rows) {
    const buckets = row.buckets.map(bucketOf);
    const { signalKey } = detectorNamed(row.detector);
    const counted = stale.get(signalKey)?.has(nameOf(row))
      ? buckets.map((one) => ({ ...one, liveEvaluated: 0, liveMatched: 0 }))
      : buckets;
    parts.get(signalKey)?.push(counted);
  }
  return new Map([...parts].map(([key, lists]) => [key, lists.length > 1 ? merged(lists.flat()) : (lists[0] ?? [])]));
}
