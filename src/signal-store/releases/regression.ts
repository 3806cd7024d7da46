import { detectorKindOf } from "../../schemas/signal.js";
import { iso } from "../../schemas/time.js";
import { utcMinute } from "../../text/figures.js";
import { announce } from "../pages/incidents.js";
import type { Act } from "../signals/history.js";
import { type StoredSignal, updateSignal } from "../signals/signals.js";
import type { Db } from "../store.js";
import { readDeployments } from "./deployments.js";
import { type Fleet, fixOf } from "./fix.js";

/** An occurrence's time and release, with the key, environment and service of its session. */
export interface Sighting {
  atMs: number;
  release: string;
  sessionKey: string;
  environment: string;
  service: string;
}

/** A judge errs, a metric is high by chance, and a signal resolved with `below` is expected to match now and then. */
export function regressesOnOneMatch(signal: StoredSignal): boolean {
  return signal.resolvedBelow === null && !["judge", "metric"].includes(detectorKindOf(signal.definition));
}

/** The earliest sighting after the resolve, in a place where the fix should be. Event time decides, not arrival. */
export async function firstQualifying(
  db: Db,
  signal: StoredSignal,
  sightings: Sighting[],
  { nowMs, production }: Pick<Fleet, "nowMs" | "production">,
): Promise<Sighting | undefined> {
  const since = sightings.filter(({ atMs }) => atMs > (signal.resolvedMs ?? Infinity)).sort((a, b) => a.atMs - b.atMs);
  if (!since.length) return undefined;
  const fix = fixOf(signal, { deployments: await readDeployments(db), production, nowMs });
  return since.find((sighting) => fix.watches(sighting.environment) && fix.covers(sighting));
}

/** Reopens a resolved signal if one of the sightings qualifies. `signal` must have been read in this transaction. */
export async function regressIfQualifying(
  tx: Db,
  signal: StoredSignal,
  sightings: Sighting[],
  { actor, nowMs, production }: Act & Pick<Fleet, "production">,
): Promise<boolean> {
  if (signal.status !== "resolved") return false;
  const first = await firstQualifying(tx, signal, sightings, { nowMs, production });
  if (!first) return false;
  await updateSignal(tx, signal.id, { status: "regressed" });
  const reason = `It happened again at ${utcMinute(iso(first.atMs))}${first.release && `, on release ${first.release}`}.`;
  await announce(tx, signal, { type: "regressed", reason, sessionKey: first.sessionKey, actor, nowMs });
  return true;
}
