/** What the alert is given: sessions counted in five-minute buckets, and within a bucket by their labels. */
import { z } from "zod";
import { HOUR_MS, MINUTE_MS } from "../../schemas/time.js";
import { clockOf } from "./local-time.js";

export const BUCKET_MS = 5 * MINUTE_MS;

/** Sessions, never scaled up for sampling. */
export interface Share {
  evaluated: number;
  matched: number;
}

export interface Count extends Share {
  startMs: number;
}

/** All verdicts teach the baseline, but only the live ones may page. */
export interface LiveShare extends Share {
  liveEvaluated: number;
  liveMatched: number;
}

/** The sessions with one label. `service` is set for a release, a prompt version or a model, which belong to one. */
export const Slice = z.object({ id: z.string(), by: z.string(), key: z.string(), service: z.string().nullable() });
export type Slice = z.infer<typeof Slice>;

/** What a team ships. Every other dimension is a service or a cohort, and says who the traffic is from. */
export const SHIPPED = ["release", "promptVersion", "model"];

/** Sessions with the same labels. Equal kinds are one object. */
export interface Kind {
  service: string;
  slices: Slice[];
}

export function kindOf(service: string, labels: [by: string, key: string][]): Kind {
  const slices = [...labels, ["service", service] as const].flatMap(([by, key]) => {
    const owner = SHIPPED.includes(by) ? service : null;
    return key ? [{ id: JSON.stringify([by, key, owner]), by, key, service: owner }] : [];
  });
  return { service, slices };
}

/** `user` is set only for a user with enough matches to matter. */
export interface Cell extends LiveShare {
  kind: Kind;
  user?: string | undefined;
}

export interface RateBucket extends LiveShare {
  startMs: number;
  /** Its sessions by kind. For old traffic, the last bucket of an hour may hold the cells of that whole hour. */
  cells?: Cell[] | undefined;
  /** The other buckets of such an hour then have its cells here, which tell their mix. */
  hourCells?: Cell[] | undefined;
}

export function totalOf(shares: Share[]): Share {
  const total = { evaluated: 0, matched: 0 };
  for (const share of shares) {
    total.evaluated += share.evaluated;
    total.matched += share.matched;
  }
  return total;
}

/** What may page in each bucket: of all traffic, or of one slice. */
export function liveCounts(buckets: RateBucket[], slice: Slice | null): Count[] {
  const liveOf = (share: LiveShare): Share => ({ evaluated: share.liveEvaluated, matched: share.liveMatched });
  const isInSlice = ({ kind }: Cell): boolean => kind.slices.some(({ id }) => id === slice?.id);
  return buckets.map((bucket) => ({
    startMs: bucket.startMs,
    ...(slice ? totalOf(bucket.cells?.filter(isInSlice).map(liveOf) ?? []) : liveOf(bucket)),
  }));
}

export const rateOf = ({ evaluated, matched }: Share): number => matched / evaluated;

/** An hour of the local clock. */
export interface Hour extends Count {
  localMs: number;
  liveShare: number;
  kinds: ({ kind: Kind } & Share)[];
}

/** The hours in which anything was evaluated. `buckets` are in order of time. */
export function hourlyCounts(buckets: RateBucket[], timeZone: string): Hour[] {
  const clock = clockOf(timeZone);
  const hours: Hour[] = [];
  const kinds = new Map<Kind, Hour["kinds"][number]>();
  let hour: Hour | undefined;
  let live = 0;
  for (const bucket of buckets) {
    if (!bucket.evaluated && !bucket.cells) continue;
    if (!hour || bucket.startMs >= hour.startMs + HOUR_MS) {
      const localMs = clock(bucket.startMs);
      const intoMs = localMs % HOUR_MS;
      const startMs = bucket.startMs - intoMs;
      hour = { startMs, localMs: localMs - intoMs, evaluated: 0, matched: 0, liveShare: 0, kinds: [] };
      hours.push(hour);
      if (kinds.size) kinds.clear();
      live = 0;
    }
    hour.evaluated += bucket.evaluated;
    hour.matched += bucket.matched;
    live += bucket.liveEvaluated;
    hour.liveShare = live / hour.evaluated;
    if (!bucket.cells) continue;
    for (const { kind, evaluated, matched } of bucket.cells) {
      let sums = kinds.get(kind);
      if (!sums) {
        sums = { kind, evaluated: 0, matched: 0 };
        kinds.set(kind, sums);
        hour.kinds.push(sums);
      }
      sums.evaluated += evaluated;
      sums.matched += matched;
    }
  }
  return hours.filter(({ evaluated }) => evaluated > 0);
}
