/** However many watches fire, a signal has one incident at a time. */
import { z } from "zod";
import { HOUR_MS } from "../../schemas/time.js";
import type { Episode, Finding } from "./alarm.js";
import { rateOf } from "./counts.js";
import type { Tuning } from "./tuning.js";

/** A run's rate is overstated when it has just fired, since luck is what made it fire then. */
const LUCK = 1.25;

/** What a page was about. */
export const Topic = z.enum(["all traffic", "slice", "creep"]);
export type Topic = z.infer<typeof Topic>;

export const topicOf = ({ cause, slice }: Finding): Topic =>
  cause === "creep" ? "creep" : slice ? "slice" : "all traffic";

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
  open: { openedMs: number; topic: Topic },
  tuning: Tuning,
): boolean {
  if (open.topic === "creep") return topicOf(episode) !== "creep" && episode.openedMs > open.openedMs;
  // Trouble in a slice often shows in all traffic a little later, and is then no news.
  return open.topic === "slice" && episode.openedMs >= open.openedMs + HOUR_MS && isFarAbove(episode, 0, tuning);
}

/** Of episodes that open together, a creep explains a rise, and a rise of all traffic takes in that of a slice. */
const RANKS: Topic[] = ["creep", "all traffic", "slice"];
const rankOf = (finding: Finding): number => RANKS.indexOf(topicOf(finding));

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
    if (outgrows(episode, { openedMs: last.openedMs, topic: topicOf(last) }, tuning)) {
      last.closedMs = Math.min(endMs, episode.openedMs);
      incidents.push({ ...episode, closedMs });
    } else last.closedMs = closedMs;
  }
  return incidents;
}
