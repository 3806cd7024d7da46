/** The buckets that deciding reads, kept in memory and read again only from where verdicts have changed. */
import type { Pipeline } from "../ingest/pipeline.js";
import { readFleet } from "../measures/releases/fleet.js";
import { DAY_MS, floorTo, type Window } from "../schemas/time.js";
import type { Bucket } from "../schemas/verdict.js";
import { changesSince } from "../signal-store/changes.js";
import { type Fleet, staleReleasesOf } from "../signal-store/releases/fix.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { type Freshness, readBuckets } from "../warehouse/buckets.js";
import { HISTORY_DAYS } from "./deciding/baseline.js";
import { BUCKET_MS } from "./deciding/counts.js";

/** The history of a fit, and a week for the days that are replayed. */
export const seriesStartMs = (throughMs: number): number => floorTo(throughMs, DAY_MS) - (HISTORY_DAYS + 7) * DAY_MS;

/** A regression does not make the releases from before the fix news, or a rollout's stragglers would page after it. */
function freshnessOf(signal: StoredSignal, fleet: Fleet): Freshness {
  return { afterMs: signal.alertFromMs, staleReleases: staleReleasesOf(signal, fleet).map(({ release }) => release) };
}

export async function readSeries(pipeline: Pipeline, signal: StoredSignal, window: Window): Promise<Bucket[]> {
  const freshness = freshnessOf(signal, await readFleet(pipeline));
  const read = await readBuckets(pipeline.warehouse, [detectorOf(signal)], { ...freshness, window, stepMs: BUCKET_MS });
  return read.get(signal.id) ?? [];
}

interface Entry {
  key: string;
  buckets: Bucket[];
  /** The buckets before this are up to date. */
  validUntilMs: number;
}

export type SeriesCache = (signals: StoredSignal[], throughMs: number) => Promise<Map<string, Bucket[]>>;

/** Calls must not overlap. */
export function createSeriesCache(pipeline: Pipeline): SeriesCache {
  const { store, warehouse } = pipeline;
  let entries = new Map<string, Entry>();
  let revision = 0;

  return async (signals, throughMs) => {
    const changes = await changesSince(store.db, revision);
    const fleet = await readFleet(pipeline);
    const startMs = seriesStartMs(throughMs);
    const next = new Map<string, Entry>();
    // Most signals need the same stretch under the same conditions, and share one query.
    const queries = new Map<string, Freshness & { fromMs: number; signals: StoredSignal[] }>();
    for (const signal of signals) {
      const freshness = freshnessOf(signal, fleet);
      const key = JSON.stringify([signal.detectorVersion, freshness]);
      const known = entries.get(signal.id);
      const validMs = known?.key === key ? Math.min(known.validUntilMs, changes.fromMsOf(signal.id), throughMs) : 0;
      const fromMs = Math.max(startMs, floorTo(validMs, BUCKET_MS));
      const buckets = known?.buckets.filter((bucket) => bucket.startMs >= startMs && bucket.startMs < fromMs) ?? [];
      next.set(signal.id, { key, buckets, validUntilMs: throughMs });
      if (fromMs >= throughMs) continue;
      const name = JSON.stringify([fromMs, freshness]);
      queries.set(name, { ...freshness, fromMs, signals: [...(queries.get(name)?.signals ?? []), signal] });
    }
    for (const { signals: group, fromMs, ...freshness } of queries.values()) {
      const query = { ...freshness, window: { fromMs, toMs: throughMs }, stepMs: BUCKET_MS };
      for (const [signalId, buckets] of await readBuckets(warehouse, group.map(detectorOf), query)) {
        next.get(signalId)?.buckets.push(...buckets);
      }
    }
    [entries, revision] = [next, changes.revision];
    return new Map([...next].map(([signalId, entry]) => [signalId, entry.buckets]));
  };
}
