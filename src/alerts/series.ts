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

  return async (requests, { throughMs, isExact }) => {
    if (!requests.length || kinds.size > MAX_KINDS) {
      lines.clear();
      kinds.clear();
    }
    if (!requests.length) return [];
    const window = { fromMs: seriesStartMs(throughMs), toMs: floorTo(throughMs - 1, HOUR_MS) + HOUR_MS };
    const fineFromMs = fineStartMs(throughMs);
    const stamps = await readStamps(warehouse, window);
    for (const [hour, stamp] of stamps) if (hour < fineFromMs) stamps.set(hour, `${stamp} by the hour`);
    const lastHourMs = window.toMs - HOUR_MS;
    const before = known.get(lastHourMs);
    const canWait = !isExact && throughMs === last.throughMs && performance.now() < last.tickMs + STRAGGLERS_EVERY_MS;
    if (canWait && before !== undefined) stamps.set(lastHourMs, before);
    const changed = new Set([...known.keys(), ...stamps.keys()].filter((hour) => known.get(hour) !== stamps.get(hour)));
    const named = requests.map((request) => ({ ...request, name: JSON.stringify(request) }));
    const next = new Map(named.map(({ name }) => [name, lines.get(name) ?? []]));
    // Most signals need the same hours under the same conditions, and share one query.
    const groups = new Map<string, typeof named>();
    for (const one of named.filter(({ name }) => changed.size || !lines.has(name))) {
      const key = one.matcher.above === undefined ? JSON.stringify([lines.has(one.name), one.scope]) : one.name;
      groups.set(key, [...(groups.get(key) ?? []), one]);
    }
    for (const group of groups.values()) {
      if (!group[0]) continue;
      const { environments, ...freshness } = group[0].scope;
      const hours = lines.has(group[0].name) ? [...changed] : undefined;
      const query = { ...freshness, window: { ...window, environments, hours }, fineFromMs, kinds };
      const read = await readLines(
        warehouse,
        group.map(({ matcher }) => matcher),
        query,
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
