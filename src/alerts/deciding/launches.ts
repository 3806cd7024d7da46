/**
 * A new release, prompt version or model has no past. It is compared with the older ones of its service in the same
 * buckets, which also cancels seasons, wobble and a provider's outage.
 */
import { z } from "zod";
import { DAY_MS } from "../../schemas/time.js";
import { HISTORY_DAYS } from "./baseline.js";
import type { Cell, Slice } from "./counts.js";
import { NEW_MS } from "./mix.js";

const Launch = z.object({
  firstMs: z.number(),
  lastMs: z.number(),
  /** Its service's sessions before it came, and when it was last seen. */
  before: z.number(),
  atLast: z.number(),
  sessions: z.number(),
  /** How many chances of a false alarm it has had. */
  tries: z.number(),
});
export type Launch = z.infer<typeof Launch>;

export const Launches = z.object({
  /** By the id of the slice. */
  seen: z.record(z.string(), Launch),
  /** By `serviceKey`. */
  services: z.record(z.string(), z.object({ firstMs: z.number(), sessions: z.number() })),
});
export type Launches = z.infer<typeof Launches>;

export const newLaunches = (): Launches => ({ seen: {}, services: {} });

/** The prefix keeps a service named "constructor" from being found on every object. */
const serviceKey = (service: string | null): string => `=${service}`;

/** A slice is missing, and not just rare, when this many of its sessions should have come. */
const MISSED_SESSIONS = 10;

export function noteLaunches({ seen, services }: Launches, cells: Cell[], atMs: number): void {
  for (const { kind, evaluated } of cells) {
    if (!evaluated || !kind.slices.length) continue;
    services[serviceKey(kind.service)] ??= { firstMs: atMs, sessions: 0 };
    const service = services[serviceKey(kind.service)];
    if (!service) continue;
    for (const { id, service: owner } of kind.slices) {
      if (owner === null) continue;
      seen[id] ??= { firstMs: atMs, lastMs: atMs, before: service.sessions, atLast: 0, sessions: 0, tries: 0 };
      seen[id].sessions += evaluated;
      seen[id].lastMs = atMs;
      seen[id].atLast = service.sessions + evaluated;
    }
    service.sessions += evaluated;
  }
}

/** Whether it came lately, and was not just too rare to be seen before. */
export function isNew({ seen, services }: Launches, slice: Slice, atMs: number): boolean {
  const launch = seen[slice.id];
  if (!launch || atMs >= launch.firstMs + NEW_MS) return false;
  const service = services[serviceKey(slice.service)];
  // A nightly job may have a prompt and a model of its own, so the first day's are all taken as old.
  if (!service || launch.firstMs <= service.firstMs + (slice.by === "release" ? 0 : DAY_MS)) return false;
  return (launch.before * launch.sessions) / (service.sessions - launch.before) >= MISSED_SESSIONS;
}

/** Whether the rest of its service's traffic has gone on without it, as after a rollback. */
export function isWithdrawn({ seen, services }: Launches, slice: Slice): boolean {
  const [launch, service] = [seen[slice.id], services[serviceKey(slice.service)]];
  if (!launch || !service) return true;
  return ((service.sessions - launch.atLast) * launch.sessions) / (launch.atLast - launch.before) >= MISSED_SESSIONS;
}

/** The sessions of its service that ran only what came before it. A fix must not make its predecessor look worse. */
export function olderThan({ seen }: Launches, slice: Slice, cells: Cell[]): Cell[] {
  const firstMs = seen[slice.id]?.firstMs ?? 0;
  const isOlder = ({ id, by }: Slice): boolean => by !== slice.by || (seen[id]?.firstMs ?? 0) < firstMs;
  return cells.filter(({ kind }) => kind.service === slice.service && kind.slices.every(isOlder));
}

/** A team that rarely ships is still taken to ship this often. */
const MIN_PER_DAY = 1 / 7;

export function launchesPerDay({ seen }: Launches, atMs: number): number {
  const recent = Object.values(seen).filter(({ firstMs }) => firstMs > atMs - HISTORY_DAYS * DAY_MS);
  return Math.max(MIN_PER_DAY, recent.length / HISTORY_DAYS);
}

export function forgetLaunches({ seen }: Launches, atMs: number): void {
  for (const [id, { lastMs }] of Object.entries(seen)) if (lastMs < atMs - HISTORY_DAYS * DAY_MS) delete seen[id];
}
