/** A cohort, a service or a settled model may always fail more than the rest, so it is compared with its own past. */
import { z } from "zod";
import { HOUR_MS } from "../../schemas/time.js";
import { BUCKET_MS, type Hour, totalOf } from "./counts.js";
import { type Mix, type SlicePast, weigherOf } from "./mix.js";
import { dispersionOf, type HourCount, rateAt, type Season } from "./seasons.js";

export const CohortBaseline = z.object({
  /** Its matches over those that the season and its weight predict. */
  ratio: z.number(),
  margin: z.number(),
  dispersion: z.number(),
  typicalBucket: z.number(),
  sessionsPerDay: z.number(),
  rate: z.number(),
});
export type CohortBaseline = z.infer<typeof CohortBaseline>;

const MIN_SESSIONS = 100;
/** The watch on all traffic sees a rise in a slice larger than this about as soon. */
const MAX_SHARE = 0.6;

/** The size of the bucket that a session typically finds itself in. */
export function typicalBucketOf(hours: HourCount[]): number {
  const squares = hours.reduce((sum, hour) => sum + hour.evaluated ** 2, 0);
  return squares / totalOf(hours).evaluated / (HOUR_MS / BUCKET_MS);
}

interface Whole extends Pick<Season, "rates" | "dispersion"> {
  mix: Mix;
  days: number;
  typicalBucket: number;
}

type CohortHour = HourCount & { expected: number };

function hoursOfEach(cohorts: SlicePast[], hours: Hour[], { mix, rates }: Whole): CohortHour[][] {
  const weigh = weigherOf(mix);
  const lists = cohorts.map((): CohortHour[] => []);
  const listsOfKind = new Map<object, CohortHour[][]>();
  cohorts.forEach(({ kinds }, index) => {
    for (const { kind } of kinds) listsOfKind.set(kind, [...(listsOfKind.get(kind) ?? []), lists[index] ?? []]);
  });
  for (const { startMs, localMs, kinds } of hours) {
    const usual = rateAt(rates, localMs);
    for (const { kind, evaluated, matched } of kinds) {
      for (const list of (evaluated && listsOfKind.get(kind)) || []) {
        let hour = list.at(-1);
        if (hour?.startMs !== startMs) {
          hour = { startMs, localMs, evaluated: 0, matched: 0, expected: 0 };
          list.push(hour);
        }
        hour.evaluated += evaluated;
        hour.matched += matched;
        hour.expected += evaluated * usual * weigh(kind);
      }
    }
  }
  return lists;
}

/** By the id of each slice that is worth a watch of its own. */
export function fitCohorts(settled: SlicePast[], hours: Hour[], whole: Whole): Record<string, CohortBaseline> {
  const most = MAX_SHARE * totalOf(hours).evaluated;
  const cohorts = settled.filter(({ evaluated }) => evaluated >= MIN_SESSIONS && evaluated <= most);
  if (!cohorts.length) return {};
  const lists = hoursOfEach(cohorts, hours, whole);
  const entries = cohorts.map(({ slice, evaluated, matched }, index): [string, CohortBaseline] => {
    const own = lists[index] ?? [];
    const ratio = (matched + 1) / (own.reduce((sum, hour) => sum + hour.expected, 0) + 1);
    const fitted = own.map((hour) => (ratio * hour.expected) / hour.evaluated);
    const typicalBucket = Math.max(1, typicalBucketOf(own));
    // Whatever moves all traffic moves a cohort too, even one too small to show it.
    const shared = ((whole.dispersion - 1) * typicalBucket) / Math.max(1, whole.typicalBucket);
    const dispersion = 1 + Math.max(shared, (dispersionOf(own, fitted) - 1) * (1 + 6 / whole.days));
    const margin = 1 + Math.sqrt(dispersion / (matched + 1));
    const rate = (matched + 0.5) / (evaluated + 1);
    return [slice.id, { ratio, margin, dispersion, typicalBucket, sessionsPerDay: evaluated / whole.days, rate }];
  });
  return Object.fromEntries(entries);
}
