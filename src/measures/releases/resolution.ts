/** What `resolve` makes of a release's name, and what it tells the person when that name may be wrong. */
import type { Pipeline } from "../../ingest/pipeline.js";
import { DAY_MS } from "../../schemas/time.js";
import { isUnplaced } from "../../signal-store/releases/deployments.js";
import { type Fleet, fixOf } from "../../signal-store/releases/fix.js";
import { releaseNamedBy, servicesIn, servicesWith } from "../../signal-store/releases/order.js";
import { detectorOf, type StoredSignal } from "../../signal-store/signals/signals.js";
import { readSlices } from "../../warehouse/slices.js";
import { nearestHint, ofService, readFleet } from "./fleet.js";

const MATCHED_WITHIN_MS = 30 * DAY_MS;

export interface FixPlace {
  /** Undefined when the resolve is not tied to one service. */
  service: string | undefined;
  /** For the person who resolves. */
  notes: string[];
}

/** The service is the one that ran the release. Where that leaves a choice, it is the one that showed the failure. */
export async function placeFix(
  pipeline: Pipeline,
  signal: StoredSignal,
  { release, service }: { release?: string | undefined; service?: string | undefined },
): Promise<FixPlace> {
  if (!release) return { service, notes: [] };
  const { deployments, nowMs } = await readFleet(pipeline);
  const isNamed = releaseNamedBy(release);
  const spelled = deployments.filter((one) => isNamed(one.release)).map((one) => one.release);
  const notes =
    spelled.length && !spelled.includes(release) ? [`Spans call ${release} ${spelled[0]}. The two count as one.`] : [];
  if (service !== undefined) return { service, notes };

  const ranIt = servicesWith(release, deployments);
  let candidates = ranIt.length ? ranIt : servicesIn(deployments);
  if (candidates.length > 1) {
    const window = { fromMs: nowMs - MATCHED_WITHIN_MS, toMs: nowMs + 1 };
    const slices = await readSlices(pipeline.warehouse, detectorOf(signal), { window, dimensions: ["service"] });
    candidates = candidates.filter((name) => slices.some(({ key, matched }) => key === name && matched > 0));
  }
  if (candidates.length === 1) return { service: candidates[0] || undefined, notes };
  if (ranIt.length > 1) {
    notes.push(
      `${ranIt.join(" and ")} have each run ${release}, so the fix covers them all. To pick one, give --service.`,
    );
  } else if (servicesIn(deployments).length > 1) {
    notes.push(`The fix will cover the services that come to run ${release}. To name one now, give --service.`);
  }
  return { service: undefined, notes };
}

/** The service that a signal was resolved in, if that is one service. */
export function fixServiceOf(
  { resolvedService, resolvedRelease }: StoredSignal,
  { deployments }: Fleet,
): string | null {
  const services = resolvedRelease ? servicesWith(resolvedRelease, deployments) : [];
  return resolvedService ?? ((services.length === 1 && services[0]) || null);
}

/** The fix release of a resolved signal, while production has run neither it nor a later one. */
export function awaitedReleaseOf(signal: StoredSignal, fleet: Fleet): string | null {
  return signal.status === "resolved" && !fixOf(signal, fleet).hasArrived() ? signal.resolvedRelease : null;
}

/** Says why a resolved signal may be unable to regress. */
export function fixWarnings(signal: StoredSignal, fleet: Fleet): string[] {
  const { status, resolvedRelease: release, resolvedService: service } = signal;
  if (status !== "resolved") return [];
  const services = servicesIn(fleet.deployments);
  if (service !== null && !services.includes(service)) {
    const known = services.length ? ` The services seen are ${services.join(", ")}.` : "";
    return [`No span has named the service ${service}, and only its sessions can regress this signal.${known}`];
  }
  if (!release) return [];
  const own = fleet.deployments.filter((one) => service === null || one.service === service || isUnplaced(one));
  const isNamed = releaseNamedBy(release);
  const environments = [...new Set(own.filter((one) => isNamed(one.release)).map((one) => one.environment))];
  const name = `The fix release ${release}${ofService(service)}`;
  const isAwaited = awaitedReleaseOf(signal, fleet) !== null;
  const until = isAwaited ? " Until the fix reaches production, no release can regress this signal." : "";
  if (!environments.length) return [`${name} has not been seen.${nearestHint(release, own)}${until}`];
  return isAwaited ? [`${name} has run only in ${environments.map((one) => one || '""').join(", ")}.${until}`] : [];
}
