import type { Window } from "../schemas/time.js";
import { type Bucket, VerdictStatus } from "../schemas/verdict.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";
import { EACH_SLOT, maskOf, writesOf } from "./writes.js";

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
  const { writes, params } = writesOf(detectors, window, [
    "groupBitOrIf(bit, live) AS lives",
    `groupBitOrIf(bit, ${fresh}) AS fresh`,
    `${afterMs ? `groupBitOrIf(bit, lastMs > ${afterMs})` : "held"} AS recent`,
  ]);
  const [evaluated, matched, errors] = [maskOf("no_match", "match"), maskOf("match"), maskOf("error")];
  const masks = [maskOf(...VerdictStatus.options), evaluated, matched, errors];
  masks.push(`bitAnd(${evaluated}, fresh)`, `bitAnd(bitAnd(${matched}, fresh), recent)`, `bitAnd(${errors}, lives)`);
  // One row for each signal: a month of buckets as rows of their own would cost more to parse than to count.
  const rows = await warehouse.select<{ slot: number; buckets: Row[] }>(
    `SELECT slot, arraySort(groupArray(arrayPushFront(counts, toUInt64(step * ${stepMs})))) AS buckets FROM (
       SELECT ${EACH_SLOT} AS slot, step, sumResample(1, ${masks.length + 1}, 1)(sessions, kind) AS counts FROM (
         SELECT word, intDiv(activeMs, ${stepMs}) AS step, kind, mask, count() AS sessions
         FROM ${writes} ARRAY JOIN [${masks}] AS mask, range(1, ${masks.length + 1}) AS kind
         WHERE mask != 0 GROUP BY ALL)
       GROUP BY slot, step)
     GROUP BY slot`,
    { ...params, stale: staleReleases },
  );
  const bySlot = new Map(rows.map((row) => [row.slot, row.buckets]));
  return new Map(detectors.map(({ signalId }, slot) => [signalId, bySlot.get(slot)?.map(bucketOf) ?? []]));
}
