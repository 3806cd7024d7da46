/** Reads what deciding is given: five-minute buckets, with their sessions by kind and by heavy user. */
import type { Selection } from "../schemas/selection.js";
import { floorTo, HOUR_MS } from "../schemas/time.js";
import type { Bucket } from "../schemas/verdict.js";
import { type CountedDetector, readBuckets } from "../warehouse/buckets.js";
import type { Matcher } from "../warehouse/impact.js";
import { type KindCounts, type KindQuery, readKinds } from "../warehouse/kinds.js";
import { lensOf } from "../warehouse/lens.js";
import type { Warehouse } from "../warehouse/warehouse.js";
import { BUCKET_MS, type Cell, type Kind, kindOf, type RateBucket } from "./deciding/counts.js";

export type LineBucket = Bucket & RateBucket;

/** Gives equal kinds one object, as deciding needs. */
export type KindTable = Map<string, Kind>;

function kindIn(table: KindTable, { service, release, labels }: KindCounts): Kind {
  const name = JSON.stringify([service, release, labels]);
  const kind = table.get(name) ?? kindOf(service, [["release", release], ...labels]);
  table.set(name, kind);
  return kind;
}

/** By the start of their bucket or hour. */
function cellsOf(rows: KindCounts[], table: KindTable, { staleReleases = [] }: CountedDetector): Map<number, Cell[]> {
  const byTime = new Map<number, Cell[]>();
  const stale = new Set(staleReleases.map(({ service, release }) => `${service}\n${release}`));
  for (const row of rows) {
    const kind = kindIn(table, row);
    const live = stale.has(`${row.service}\n${row.release}`) ? 0 : 1;
    // Most cells hold the same few small counts, and sharing them takes a fraction of the memory.
    const known = new Map<string, Cell>();
    for (const [startMs, user, evaluated, matched, liveEvaluated, liveMatched] of row.counts) {
      const name = `${user} ${evaluated} ${matched} ${liveEvaluated} ${liveMatched}`;
      const cell = known.get(name) ?? {
        kind,
        user: user ? String(user) : undefined,
        evaluated,
        matched,
        liveEvaluated: live * liveEvaluated,
        liveMatched: live * liveMatched,
      };
      known.set(name, cell);
      if (!byTime.get(startMs)?.push(cell)) byTime.set(startMs, [cell]);
    }
  }
  return byTime;
}

function withCells(buckets: Bucket[], cells: Map<number, Cell[]>, fineFromMs: number): LineBucket[] {
  return buckets.map((bucket, index) => {
    const { startMs, seen, evaluated, matched, errors, liveEvaluated, liveMatched, liveErrors } = bucket;
    const hourMs = floorTo(startMs, HOUR_MS);
    const isLast = (buckets[index + 1]?.startMs ?? Infinity) >= hourMs + HOUR_MS;
    const hourCells = hourMs < fineFromMs ? cells.get(hourMs) : undefined;
    const own = hourMs >= fineFromMs ? cells.get(startMs) : isLast ? hourCells : undefined;
    // Spelled out, the object is smaller and quicker to read than a spread would make it.
    return { startMs, seen, evaluated, matched, errors, liveEvaluated, liveMatched, liveErrors, cells: own, hourCells };
  });
}

/** The engine takes longer to plan a read of kinds than to run most, so it is spared the times with no verdict. */
function narrowed(window: Selection, buckets: Map<string, Bucket[]>): Selection {
  const starts = [...buckets.values()].flatMap((own) => {
    const evaluated = own.filter((bucket) => bucket.evaluated > 0);
    return [evaluated[0], evaluated.at(-1)].flatMap((bucket) => (bucket ? floorTo(bucket.startMs, HOUR_MS) : []));
  });
  return {
    ...window,
    fromMs: Math.max(window.fromMs, Math.min(...starts)),
    toMs: Math.min(window.toMs, Math.max(...starts) + HOUR_MS),
  };
}

export type LineQuery = KindQuery & { kinds: KindTable };

/** Detectors times hours. It bounds the size of one reply. */
const HOURS_PER_QUERY = 50_000;

/** By signal key. A metric's level changes the facts that are read, so one that has a level must come alone. */
export async function readLines(
  warehouse: Warehouse,
  matchers: (Matcher & CountedDetector)[],
  given: LineQuery,
): Promise<Map<string, LineBucket[]>> {
  const leveled = matchers.find(({ above }) => above !== undefined);
  const query = leveled ? { ...given, window: { ...given.window, lens: lensOf(leveled, leveled) } } : given;
  const lines = new Map<string, LineBucket[]>();
  const { fromMs, toMs, hours } = query.window;
  const size = Math.ceil(HOURS_PER_QUERY / (hours?.length || (toMs - fromMs) / HOUR_MS));
  for (let start = 0; start < matchers.length; start += size) {
    const some = matchers.slice(start, start + size);
    const buckets = await readBuckets(warehouse, some, { ...query, stepMs: BUCKET_MS });
    const kinds = await readKinds(warehouse, some, { ...query, window: narrowed(query.window, buckets) });
    for (const matcher of some) {
      const rows = kinds.filter(({ signalKey }) => signalKey === matcher.signalKey);
      const own = buckets.get(matcher.signalKey) ?? [];
      lines.set(matcher.signalKey, withCells(own, cellsOf(rows, query.kinds, matcher), query.fineFromMs));
    }
  }
  return lines;
}
