/** The lines that deciding reads, kept in memory and read again only for the hours that have changed. */
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS } from "../schemas/time.js";
import type { Matcher } from "../warehouse/impact.js";
import { readStamps } from "../warehouse/rollups/rollup.js";
import type { Warehouse } from "../warehouse/warehouse.js";
import { HISTORY_DAYS } from "./deciding/baseline.js";
import { type KindTable, type LineBucket, readLines } from "./lines.js";
import type { Scope } from "./scope.js";

/** The history of a fit, and a week for the days that are replayed. */
export const seriesStartMs = (throughMs: number): number => floorTo(throughMs, DAY_MS) - (HISTORY_DAYS + 7) * DAY_MS;

/** Only the days that are replayed need their kinds by five minutes. */
export const fineStartMs = (throughMs: number): number => floorTo(throughMs, DAY_MS) - 3 * DAY_MS;

export interface LineRequest {
  matcher: Matcher;
  scope: Scope;
}

export interface Horizon {
  throughMs: number;
  /** Whether all that is stored must count, even if it came a moment ago. */
  isExact: boolean;
  /** Ends the reading early, which can take minutes after a start. */
  signal?: AbortSignal | undefined;
}

/** Live traffic changes the last hour all the time, but mostly in the open bucket, which does not count yet. */
const STRAGGLERS_EVERY_MS = MINUTE_MS / 2;

/** Gives a line for each request, in their order. It forgets the lines that are not asked for. */
export type LineCache = (requests: LineRequest[], horizon: Horizon) => Promise<LineBucket[][]>;

/** Past this many, most kinds are of releases long gone, and the cache starts afresh. */
const MAX_KINDS = 200_000;

/** Calls must not overlap. */
export function createLineCache(warehouse: Warehouse): LineCache {
  const kinds: KindTable = new Map();
  let lines = new Map<string, LineBucket[]>();
  let known = new Map<number, string>();
  let last = { throughMs: 0, tickMs: 0 };

  return async (requests, { throughMs, isExact, signal }) => {
    if (!requests.length || kinds.size > MAX_KINDS) {
      lines.clear();
      kinds.clear();
    }
    if (!requests.length) return [];
    const window = { fromMs: seriesStartMs(throughMs), toMs: floorTo(throughMs - 1, HOUR_MS) + HOUR_MS };
    const fineFromMs = fineStartMs(throughMs);
    const hourly = await readStamps(warehouse, window);
    const stamps = new Map(
      [...hourly].map(([hour, { text }]) => [hour, hour < fineFromMs ? `${text} by the hour` : text]),
    );
    const lastHourMs = window.toMs - HOUR_MS;
    const before = known.get(lastHourMs);
    const canWait = !isExact && throughMs === last.throughMs && performance.now() < last.tickMs + STRAGGLERS_EVERY_MS;
    if (canWait && before !== undefined) stamps.set(lastHourMs, before);
    const changed = new Set([...known.keys(), ...stamps.keys()].filter((hour) => known.get(hour) !== stamps.get(hour)));
    const named = requests.map((request) => ({ ...request, name: JSON.stringify(request) }));
    const next = new Map(named.map(({ name }) => [name, lines.get(name) ?? []]));
    const earliestOf = (hours: Iterable<number>): number =>
      Math.min(...[...hours].map((hour) => hourly.get(hour)?.earliestMs ?? Infinity));
    const earliest = { changed: earliestOf(changed), all: earliestOf(hourly.keys()) };
    // Most signals need the same hours under the same conditions, and share one query. A resolve from before all that
    // is read divides nothing, so signals that were resolved at different times can share it too.
    const groups = new Map<string, { isKept: boolean; afterMs: number; environments: string[]; group: typeof named }>();
    for (const one of named.filter(({ name }) => changed.size || !lines.has(name))) {
      const isKept = lines.has(one.name);
      const afterMs = one.scope.afterMs < (isKept ? earliest.changed : earliest.all) ? 0 : one.scope.afterMs;
      const terms = { isKept, afterMs, environments: one.scope.environments };
      const key = one.matcher.above === undefined ? JSON.stringify(terms) : one.name;
      groups.set(key, { ...terms, group: [...(groups.get(key)?.group ?? []), one] });
    }
    for (const { isKept, afterMs, environments, group } of groups.values()) {
      signal?.throwIfAborted();
      const hours = isKept ? [...changed] : undefined;
      const read = await readLines(
        warehouse,
        group.map(({ matcher, scope }) => ({ ...matcher, staleReleases: scope.staleReleases })),
        { afterMs, window: { ...window, environments, hours }, fineFromMs, kinds },
      );
      for (const { name, matcher } of group) {
        const kept = lines.get(name)?.filter(({ startMs }) => !changed.has(floorTo(startMs, HOUR_MS))) ?? [];
        next.set(
          name,
          kept.concat(read.get(matcher.signalKey) ?? []).sort((a, b) => a.startMs - b.startMs),
        );
      }
    }
    [lines, known] = [next, stamps];
    if (!canWait) last = { throughMs, tickMs: performance.now() };
    return named.map(({ name }) => next.get(name)?.filter(({ startMs }) => startMs < throughMs) ?? []);
  };
}
