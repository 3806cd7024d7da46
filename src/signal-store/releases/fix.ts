/** Where a resolved signal should be gone: in which environments, in which service, and from which release on. */
import { type EnvironmentTest, watchedEnvironments } from "../../runtime/environments.js";
import type { StoredSignal } from "../signals/signals.js";
import { type Deployment, isUnplaced } from "./deployments.js";
import { ReleaseOrder, releaseNamedBy, servicesIn, servicesWith } from "./order.js";

/** What the server knows of where its traffic comes from. */
export interface Fleet {
  /** From `readDeployments`. */
  deployments: readonly Deployment[];
  /** `production` in `signals.yaml`. */
  production: readonly string[] | undefined;
  nowMs: number;
}

export type ServiceRelease = Pick<Deployment, "service" | "release">;

export interface Fix {
  /** Whether an environment's traffic can page for the signal, or regress it. */
  watches: EnvironmentTest;
  /** The release is from before the fix, in the service that was fixed, so the failure is still expected on it. */
  isStale(place: ServiceRelease): boolean;
  /** The fix is meant to be there, so a failure there is a return. */
  covers(place: ServiceRelease): boolean;
  /** Whether a watched environment has run the fix release or a later one. True if the resolve named none. */
  hasArrived(): boolean;
}

type Resolved = Pick<StoredSignal, "resolvedRelease" | "resolvedService" | "definition">;

/** Null stands for every service. The list is empty while it cannot be told which service the fix release belongs to. */
function fixedServices({ resolvedRelease, resolvedService }: Resolved, { deployments }: Fleet): string[] | null {
  if (resolvedService !== null) return [resolvedService];
  if (!resolvedRelease) return null;
  const services = servicesWith(resolvedRelease, deployments);
  if (services.length) return services;
  const isNamed = releaseNamedBy(resolvedRelease);
  const wasSeen = deployments.some((one) => isUnplaced(one) && isNamed(one.release));
  return wasSeen || servicesIn(deployments).length <= 1 ? null : [];
}

export function fixOf(signal: Resolved, fleet: Fleet): Fix {
  const { deployments, production, nowMs } = fleet;
  const { environments } = signal.definition.alert;
  const watches = watchedEnvironments({ production, environments, seen: deployments, nowMs });
  const fixRelease = signal.resolvedRelease;
  const services = fixedServices(signal, fleet);
  const isUnknown = services?.length === 0;

  const orders = new Map<string, ReleaseOrder>();
  function orderIn(service: string): ReleaseOrder {
    const order = orders.get(service) ?? new ReleaseOrder(deployments, service, watches);
    orders.set(service, order);
    return order;
  }

  let ranIn: Map<string, string[]> | undefined;
  /** A session has the service of its root span, but a step's release can be that of a service further down. */
  function ownersOf({ service, release }: ServiceRelease): string[] {
    if (!ranIn) {
      ranIn = new Map();
      for (const one of deployments.filter((row) => row.release && !isUnplaced(row))) {
        ranIn.set(one.release, [...(ranIn.get(one.release) ?? []), one.service]);
      }
    }
    const owners = ranIn.get(release);
    return !owners || owners.includes(service) ? [service] : owners;
  }

  const fixedOwners = (place: ServiceRelease): string[] =>
    services ? ownersOf(place).filter((service) => isUnknown || services.includes(service)) : [place.service];

  function isStale(place: ServiceRelease): boolean {
    if (!fixRelease || !place.release) return false;
    return fixedOwners(place).some((service) => orderIn(service).isBefore(place.release, fixRelease));
  }

  return {
    watches,
    isStale,
    covers: (place) => (isUnknown ? !place.release : fixedOwners(place).length > 0 && !isStale(place)),
    hasArrived: () =>
      !fixRelease ||
      (services ?? ["", ...servicesIn(deployments)]).some((service) => orderIn(service).hasReached(fixRelease)),
  };
}

/** The releases from before the fix, on which the failure is still expected. */
export function staleReleasesOf(signal: Resolved, fleet: Fleet): ServiceRelease[] {
  if (!signal.resolvedRelease) return [];
  const { isStale } = fixOf(signal, fleet);
  const everyService = servicesIn(fleet.deployments);
  const places = fleet.deployments.flatMap((one) =>
    (isUnplaced(one) ? everyService : [one.service]).map((service) => ({ service, release: one.release })),
  );
  return [...new Map(places.map((place) => [`${place.service}\n${place.release}`, place])).values()].filter(isStale);
}
