import { detectorKindOf } from "../../schemas/signal.js";
import { iso } from "../../schemas/time.js";
import type { Occurrence } from "../../schemas/verdict.js";
import { utcMinute } from "../../text/figures.js";
import { announce } from "../pages/incidents.js";
import type { Db } from "../store.js";
import type { Act } from "./history.js";
import { releaseTimes } from "./releases.js";
import { type StoredSignal, updateSignal } from "./signals.js";

export interface Sighting extends Pick<Occurrence, "atMs" | "release"> {
  sessionKey: string;
}

/** Event time decides, not arrival. A fix release that has not been seen yet counts as the latest. */
export function qualifies(
  { resolvedMs, resolvedRelease }: Pick<StoredSignal, "resolvedMs" | "resolvedRelease">,
  { atMs, release }: Pick<Occurrence, "atMs" | "release">,
  firstSeenMs: ReadonlyMap<string, number>,
): boolean {
  if (resolvedMs === null || atMs <= resolvedMs) return false;
  if (!resolvedRelease || !release || release === resolvedRelease) return true;
  return (firstSeenMs.get(release) ?? Infinity) >= (firstSeenMs.get(resolvedRelease) ?? Infinity);
}

/** A judge errs, and a signal resolved with `below` is expected to match now and then. */
export function regressesOnOneMatch(signal: StoredSignal): boolean {
  return signal.resolvedBelow === null && detectorKindOf(signal.definition) !== "judge";
}

/** Reopens a resolved signal if one of the sightings qualifies. `signal` must have been read in this transaction. */
export async function regressIfQualifying(
  tx: Db,
  signal: StoredSignal,
  sightings: Sighting[],
  act: Act,
): Promise<boolean> {
  if (signal.status !== "resolved" || !sightings.length) return false;
  const firstSeenMs = await releaseTimes(tx);
  const first = sightings.toSorted((a, b) => a.atMs - b.atMs).find((seen) => qualifies(signal, seen, firstSeenMs));
  if (!first) return false;
  await updateSignal(tx, signal.id, { status: "regressed" });
  const reason = `It happened again at ${utcMinute(iso(first.atMs))}${first.release && `, on release ${first.release}`}.`;
  await announce(tx, signal, { type: "regressed", reason, sessionKey: first.sessionKey, ...act });
  return true;
}

/** The releases from before the fix, on which the failure is still expected. */
export function staleReleasesOf(signal: StoredSignal, firstSeenMs: ReadonlyMap<string, number>): string[] {
  if (signal.resolvedMs === null) return [];
  return [...firstSeenMs.keys()].filter((release) => !qualifies(signal, { atMs: Infinity, release }, firstSeenMs));
}
