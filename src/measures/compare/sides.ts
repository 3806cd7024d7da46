/** Which releases stand on the two sides of a comparison. They are of one service wherever that can be. */
import { InputError } from "../../schemas/errors.js";
import type { Fleet } from "../../signal-store/releases/fix.js";
import { releaseNamedBy } from "../../signal-store/releases/order.js";
import type { ReleaseCounts } from "../../warehouse/release-counts.js";
import { firstSeenTimes } from "../releases/fleet.js";
import { groupedBy, named, orderOf, productionTest, sessionsIn, spellingOf } from "../releases/traffic.js";

export interface Side {
  label: string;
  counts: ReleaseCounts[];
}

export interface Sides {
  before: Side;
  after: Side;
  /** Null when they are not of one service. */
  service: string | null;
  notes: string[];
}

/** Each service's counts. The one with the most matches is first, since the signal is most about it. */
function servicesOf(counts: ReleaseCounts[]): [string, ReleaseCounts[]][] {
  const matchesIn = (own: ReleaseCounts[]): number => own.reduce((sum, { matched }) => sum + matched, 0);
  return [...groupedBy(counts, (one) => one.service)].sort(
    ([, a], [, b]) => matchesIn(b) - matchesIn(a) || sessionsIn(b) - sessionsIn(a),
  );
}

function firstOf([first, ...rest]: Sides[]): Sides | undefined {
  const others = rest.map(({ service }) => named(service ?? "")).join(", ");
  return first && { ...first, notes: others ? [`The same can be asked of ${others}, with --service.`] : [] };
}

function sideOf(typed: string, counts: ReleaseCounts[]): Side {
  const label = spellingOf(typed, counts) ?? typed;
  return { label, counts: counts.filter((one) => one.release === label) };
}

export interface Names {
  before?: string | undefined;
  after?: string | undefined;
}

/** A name that is left out is that of the service's newest release, or of the one before the other. */
function pairIn(service: string, counts: ReleaseCounts[], names: Names, fleet: Fleet): Sides[] {
  const order = orderOf(service, counts, fleet).list();
  const isProduction = productionTest(fleet);
  // A release that only a laptop has run is the newest of all, and seldom the one that is meant.
  for (const pool of [counts.filter((one) => isProduction(one.environment)), counts]) {
    const ran = new Set(pool.map((one) => one.release));
    const [first, second] = [names.before, names.after].map((name) => name && sideOf(name, counts).label);
    const after = second ?? order.findLast((name) => ran.has(name) && name !== first);
    const before = first ?? order.slice(0, Math.max(0, order.indexOf(after ?? ""))).findLast((name) => ran.has(name));
    if (before === undefined || after === undefined) continue;
    const sides = { before: sideOf(before, counts), after: sideOf(after, counts), service, notes: [] };
    return sides.before.counts.length && sides.after.counts.length ? [sides] : [];
  }
  return [];
}

export function twoReleases(counts: ReleaseCounts[], names: Names, fleet: Fleet): Sides {
  const known = [...firstSeenTimes(fleet.deployments).keys()];
  const unknown = [names.before, names.after].find((name) => name !== undefined && !known.some(releaseNamedBy(name)));
  if (unknown !== undefined) {
    const latest = known.slice(-10).join(", ") || "none";
    throw new InputError(`No release "${unknown}" has been seen. The latest are: ${latest}.`);
  }
  const sides = firstOf(servicesOf(counts).flatMap(([service, own]) => pairIn(service, own, names, fleet)));
  if (sides) return sides;
  if (names.before === undefined || names.after === undefined) {
    throw new InputError(
      "There are not two releases of one service to compare in this window. Widen --since, or split at a time with --at.",
    );
  }
  const [before, after] = [sideOf(names.before, counts), sideOf(names.after, counts)];
  const notes = before.counts.length && after.counts.length ? ["The two releases belong to different services."] : [];
  return { before, after, service: null, notes };
}

/** Old releases keep running after a fix ships, so the release is a cleaner cut than the time. */
export function aroundFix(counts: ReleaseCounts[], fix: string, fleet: Fleet): Sides | undefined {
  const all = servicesOf(counts).flatMap(([service, own]): Sides[] => {
    const order = orderOf(service, own, fleet);
    const isNamed = releaseNamedBy(fix);
    if (!order.list().some(isNamed)) return [];
    const isOld = new Map([...new Set(own.map((one) => one.release))].map((name) => [name, order.isBefore(name, fix)]));
    const side = (label: string, old: boolean): Side => ({
      label,
      counts: own.filter(({ release }) => release && isOld.get(release) === old),
    });
    return [{ before: side(`before ${fix}`, true), after: side(`${fix} and later`, false), service, notes: [] }];
  });
  return firstOf(all);
}
