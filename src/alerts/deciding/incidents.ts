/** However many watches fire, a signal has one incident at a time. */
import { HOUR_MS } from "../../schemas/time.js";
import type { Episode, Finding } from "./alarm.js";
import { rateOf } from "./counts.js";
import type { Tuning } from "./tuning.js";

/** A run's rate is overstated when it has just fired, since luck is what made it fire then. */
const LUCK = 1.25;

/** The rate of all traffic that people know of, when the page was about a slice or a creep. Otherwise null. */
export function rateKnownFrom(finding: Finding): number | null {
  if (finding.cause === "creep") return rateOf(finding);
  return finding.slice ? 0 : null;
}

/** Whether this is a rise of all traffic, far beyond both its baseline and `knownRate`. */
export function isFarAbove(finding: Finding, knownRate: number, { shift }: Tuning): boolean {
  if (finding.slice || finding.cause === "creep") return false;
  return (
    rateOf(finding) >= Math.min(LUCK * shift * Math.max(knownRate, finding.baselineRate ?? 0), (1 + knownRate) / 2)
  );
}

/** An incident about a slice or a creep can stay open for weeks, and must not hide an outage. That pages again. */
export function outgrows(
  episode: Finding & { openedMs: number },
  open: { openedMs: number; knownRate: number | null },
  tuning: Tuning,
): boolean {
  if (open.knownRate === null || episode.openedMs < open.openedMs + HOUR_MS) return false;
  return isFarAbove(episode, open.knownRate, tuning);
}

/** Of episodes that open together, a creep explains a rise, and a rise of all traffic takes in that of a slice. */
const rankOf = ({ cause, slice }: Finding): number => (cause === "creep" ? 0 : slice ? 2 : 1);

export const byRank = (a: Finding, b: Finding): number => rankOf(a) - rankOf(b);

/** An episode that starts during an incident, or within the cooldown after it, belongs to that incident. */
export function incidentsOf<One extends Episode>(episodes: One[], cooldownMs: number, tuning: Tuning): One[] {
  const incidents: One[] = [];
  for (const episode of episodes.toSorted((a, b) => a.openedMs - b.openedMs || byRank(a, b))) {
    const last = incidents.at(-1);
    const endMs = last ? (last.closedMs ?? Infinity) : -Infinity;
    if (!last || episode.openedMs - endMs >= cooldownMs) {
      incidents.push({ ...episode });
      continue;
    }
    const closedMs = last.closedMs && episode.closedMs && Math.max(last.closedMs, episode.closedMs);
    if (outgrows(episode, { openedMs: last.openedMs, knownRate: rateKnownFrom(last) }, tuning)) {
      last.closedMs = Math.min(endMs, episode.openedMs);
      incidents.push({ ...episode, closedMs });
    } else last.closedMs = closedMs;
  }
  return incidents;
}
