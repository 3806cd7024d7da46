import type { Pipeline } from "../../ingest/pipeline.js";
import { type Deployment, readDeployments } from "../../signal-store/releases/deployments.js";
import type { Fleet } from "../../signal-store/releases/fix.js";
import { nearestRelease } from "../../signal-store/releases/order.js";

export async function readFleet({ store, config, now }: Pick<Pipeline, "store" | "config" | "now">): Promise<Fleet> {
  return { deployments: await readDeployments(store.db), production: config.production, nowMs: now() };
}

/** When each release's name was first seen, oldest first. */
export function firstSeenTimes(deployments: readonly Deployment[]): Map<string, number> {
  const times = new Map<string, number>();
  for (const { release, firstSeenMs } of deployments)
    if (release && !times.has(release)) times.set(release, firstSeenMs);
  return times;
}

export const ofService = (service: string | null | undefined): string => (service ? ` of ${service}` : "");

/** A sentence to follow one that says that `typed` has not been seen. It is empty if no release has. */
export function nearestHint(typed: string, deployments: readonly Deployment[]): string {
  const nearest = nearestRelease(typed, deployments);
  return nearest ? ` The nearest that has been seen is ${nearest.release}${ofService(nearest.service)}.` : "";
}
