/** The buckets that deciding reads, kept in memory and read again only for the hours that have changed. */
import type { Pipeline } from "../ingest/pipeline.js";
import { readFleet } from "../measures/releases/fleet.js";
import { DAY_MS, floorTo, HOUR_MS, type Window } from "../schemas/time.js";
import type { Bucket } from "../schemas/verdict.js";
import { type Fleet, staleReleasesOf } from "../signal-store/releases/fix.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { type Freshness, readBuckets } from "../warehouse/buckets.js";
import { readStamps } from "../warehouse/rollups/rollup.js";
import { HISTORY_DAYS } from "./deciding/baseline.js";
import { BUCKET_MS } from "./deciding/counts.js";

/** The history of a fit, and a week for the days that are replayed. */
export const seriesStartMs = (throughMs: number): number => floorTo(throughMs, DAY_MS) - (HISTORY_DAYS + 7) * DAY_MS;

/** A regression does not make the releases from before the fix news, or a rollout's stragglers would page after it. */
function freshnessOf(signal: StoredSignal, fleet: Fleet): Freshness {
  return { afterMs: signal.alertFromMs, staleReleases: staleReleasesOf(signal, fleet) };
}

export async function readSeries(pipeline: Pipeline, signal: StoredSignal, window: Window): Promise<Bucket[]> {
  const freshness = freshnessOf(signal, await readFleet(pipeline));
  const read = await readBuckets(pipeline.warehouse, [detectorOf(signal)], { ...freshness, window, stepMs: BUCKET_MS });
  return read.get(signal.key) ?? [];
}

interface Entry {
  /** All that it depends on, apart from the facts. */
  terms: string;
  buckets: Bucket[];
}

/** By signal id. */
export type SeriesCache = (signals: StoredSignal[], throughMs: number) => Promise<Map<string, Bucket[]>>;

/** Calls must not overlap. */
export function createSeriesCache(pipeline: Pipeline): SeriesCache {
  const { warehouse } = pipeline;
  let entries = new Map<string, Entry>();
  let known = new Map<number, string>();

  return async (signals, throughMs) => {
    const window = { fromMs: seriesStartMs(throughMs), toMs: floorTo(throughMs - 1, HOUR_MS) + HOUR_MS };
    const stamps = await readStamps(warehouse, window);
    const changed = new Set([...known.keys(), ...stamps.keys()].filter((hour) => known.get(hour) !== stamps.get(hour)));
    const fleet = await readFleet(pipeline);
    const next = new Map<string, Entry>();
    // Most signals need the same hours under the same conditions, and share one query.
    const queries = new Map<string, Freshness & { hours: number[] | undefined; signals: StoredSignal[] }>();
    for (const signal of signals) {
      const freshness = freshnessOf(signal, fleet);
      const terms = JSON.stringify([signal.detectorVersion, freshness]);
      const kept = entries.get(signal.key)?.terms === terms ? entries.get(signal.key)?.buckets : undefined;
      const buckets = kept?.filter(({ startMs }) => !changed.has(floorTo(startMs, HOUR_MS))) ?? [];
      next.set(signal.key, { terms, buckets });
      if (kept && !changed.size) continue;
      const name = JSON.stringify([Boolean(kept), freshness]);
      const group = [...(queries.get(name)?.signals ?? []), signal];
      queries.set(name, { ...freshness, hours: kept && [...changed], signals: group });
    }
    for (const { signals: group, hours, ...freshness } of queries.values()) {
      const query = { ...freshness, window: { ...window, hours }, stepMs: BUCKET_MS };
      for (const [key, buckets] of await readBuckets(warehouse, group.map(detectorOf), query)) {
        const entry = next.get(key);
        if (entry) entry.buckets = entry.buckets.concat(buckets).sort((a, b) => a.startMs - b.startMs);
      }
    }
    [entries, known] = [next, stamps];
    const closed = ({ key }: StoredSignal): Bucket[] =>
      next.get(key)?.buckets.filter((one) => one.startMs < throughMs) ?? [];
    return new Map(signals.map((signal) => [signal.id, closed(signal)]));
  };
}
