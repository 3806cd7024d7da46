import type { Window } from "../schemas/time.js";
import type { Bucket } from "../schemas/verdict.js";
import { EVALUATED, MATCHED } from "./counts.js";
import { type DetectorVersion, inWindow } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

/** Which live verdicts may page, after a person has resolved the signal. */
export interface Freshness {
  afterMs: number;
  /** Releases from before the fix. */
  staleReleases: string[];
}

type Row = [number, number, number, number, number, number, number, number];

function bucketOf([startMs, seen, evaluated, matched, errors, liveEvaluated, liveMatched, liveErrors]: Row): Bucket {
  return { startMs, seen, evaluated, matched, errors, liveEvaluated, liveMatched, liveErrors };
}

/** Each signal's sessions by their last activity, in order of time. A step with no verdict has no bucket. */
export async function readBuckets(
  warehouse: Warehouse,
  detectors: DetectorVersion[],
  { window, stepMs, afterMs, staleReleases }: Freshness & { window: Window; stepMs: number },
): Promise<Map<string, Bucket[]>> {
  const fresh = `live AND endedMs > ${afterMs}${staleReleases.length ? " AND NOT has({stale:Array(String)}, release)" : ""}`;
  // One row for each signal: a month of buckets as rows of their own would cost more to parse than to count.
  const rows = await warehouse.select<{ signalId: string; buckets: Row[] }>(
    `SELECT signal AS signalId, arraySort(groupArray(bucket)) AS buckets
     FROM (SELECT signal, arrayMap(n -> toInt64(n), [toUInt64(step * ${stepMs}), count(),
                    countIf(${EVALUATED}), countIf(${MATCHED}), countIf(status = 'error'),
                    countIf(${fresh} AND ${EVALUATED}),
                    countIf(${fresh} AND ${MATCHED}${afterMs ? ` AND lastMs > ${afterMs}` : ""}),
                    countIf(live AND status = 'error')]) AS bucket
           FROM verdicts FINAL
           WHERE (signal, version) IN arrayZip({signals:Array(String)}, {versions:Array(UInt32)})
             AND status != 'withdrawn' AND ${inWindow(window)}
           GROUP BY signal, intDiv(endedMs, ${stepMs}) AS step)
     GROUP BY signal`,
    {
      signals: detectors.map((detector) => detector.signalId),
      versions: detectors.map((detector) => detector.version),
      stale: staleReleases,
    },
  );
  return new Map(rows.map((row) => [row.signalId, row.buckets.map(bucketOf)]));
}
