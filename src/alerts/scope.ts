/** Which traffic a signal's alert looks at. */
import type { Pipeline } from "../ingest/pipeline.js";
import { readFleet } from "../measures/releases/fleet.js";
import { type Fleet, fixOf, staleReleasesOf } from "../signal-store/releases/fix.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import type { Freshness } from "../warehouse/buckets.js";
import { readEnvironments } from "../warehouse/rollups/rollup.js";

export interface Scope extends Freshness {
  environments: string[];
}

export interface Traffic extends Fleet {
  /** All that have stored sessions. */
  environments: string[];
}

export async function readTraffic(pipeline: Pipeline): Promise<Traffic> {
  // Read in this order, the fleet knows of every environment that has a session.
  const environments = await readEnvironments(pipeline.warehouse);
  return { ...(await readFleet(pipeline)), environments };
}

/** A regression does not make the releases from before the fix news, or a rollout's stragglers would page after it. */
export function scopeOf(signal: StoredSignal, traffic: Traffic): Scope {
  return {
    environments: traffic.environments.filter(fixOf(signal, traffic).watches),
    afterMs: signal.alertFromMs,
    staleReleases: staleReleasesOf(signal, traffic),
  };
}
