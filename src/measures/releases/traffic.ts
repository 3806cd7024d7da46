/** Sums and orders over the hourly traffic of releases. */
import { watchedEnvironments } from "../../runtime/environments.js";
import type { Period } from "../../schemas/api/measures.js";
import { floorTo, HOUR_MS, iso } from "../../schemas/time.js";
import type { Deployment } from "../../signal-store/releases/deployments.js";
import type { Fleet } from "../../signal-store/releases/fix.js";
import { ReleaseOrder, releaseNamedBy } from "../../signal-store/releases/order.js";
import type { TrafficStep } from "../../warehouse/traffic.js";

export const productionTest = (fleet: Fleet): ((environment: string) => boolean) =>
  watchedEnvironments({ ...fleet, seen: fleet.deployments });

export const sessionsIn = (steps: readonly TrafficStep[]): number =>
  steps.reduce((sum, step) => sum + step.sessions, 0);

export function groupedBy<Step, Key>(steps: readonly Step[], keyOf: (step: Step) => Key): Map<Key, Step[]> {
  const groups = new Map<Key, Step[]>();
  for (const step of steps) {
    const group = groups.get(keyOf(step));
    if (group) group.push(step);
    else groups.set(keyOf(step), [step]);
  }
  return groups;
}

/** The values of a label, the one with the most sessions first. */
export function busiest(steps: readonly TrafficStep[], label: "service" | "environment" | "release"): string[] {
  const sizes = [...groupedBy(steps, (step) => step[label])].map(([name, own]) => ({ name, size: sessionsIn(own) }));
  return sizes.sort((a, b) => b.size - a.size).map(({ name }) => name);
}

/** How the sessions spell a release that a person typed. Of several builds of one version it is the latest. */
export function spellingOf(typed: string, steps: readonly TrafficStep[]): string | undefined {
  const names = [...new Set(steps.map((step) => step.release))];
  return names.includes(typed) ? typed : names.findLast(releaseNamedBy(typed));
}

/** The order of a service's releases, including those that only its sessions name, and none of its own spans. */
export function orderOf(service: string, steps: readonly TrafficStep[], fleet: Fleet): ReleaseOrder {
  const own = steps.filter((step) => step.service === service);
  const fromSessions = own.map(({ startMs, sessions: _, ...place }): Deployment => {
    return { ...place, firstSeenMs: startMs + HOUR_MS, lastSeenMs: startMs + HOUR_MS };
  });
  return new ReleaseOrder([...fleet.deployments, ...fromSessions], service, productionTest(fleet));
}

/** The clock hours that the times lie in, with neighbours joined. */
export function periodsOf(timesMs: readonly number[]): Period[] {
  const hours = [...new Set(timesMs.map((ms) => floorTo(ms, HOUR_MS)))].sort((a, b) => a - b);
  const periods: Period[] = [];
  for (const hourMs of hours) {
    const last = periods.at(-1);
    if (last?.to === iso(hourMs)) last.to = iso(hourMs + HOUR_MS);
    else periods.push({ from: iso(hourMs), to: iso(hourMs + HOUR_MS) });
  }
  return periods;
}

/** A service or an environment in a sentence. */
export const named = (name: string): string => name || '""';
