/**
 * A metric is watched as two rates: the share of sessions that are well above its usual median, and the share above
 * its usual 90th percentile. The first sees a rise in most sessions, and the second one in the worst few. Counting
 * makes a heavy tail harmless, since the costliest session of the year is one match like any other.
 */
import { z } from "zod";

export const Level = z.object({
  /** A session matches if its value is above this. */
  above: z.number(),
  /** What the policy's shift of the metric does to the share that matches. */
  shift: z.number(),
});
export type Level = z.infer<typeof Level>;

/** The shares at which `levelsOf` wants the metric's quantiles. */
export const GRID = Array.from({ length: 100 }, (_, index) => (index + 0.5) / 100);

/** For a metric that hardly varies, a handful of odd sessions is no rise. */
export const FLOOR = 0.05;
/** A smaller rise of the share than this is within its everyday wander. */
const MIN_SHIFT = 1.2;

const raised = (value: number, factor: number): number => value + Math.abs(value) * (factor - 1);

/** A rate is watched for the whole shift, and fires from about half of it. Cost and latency matter sooner. */
export const metricShiftOf = (policyShift: number): number => 1 + (policyShift - 1) / 2;

export function levelsOf(quantiles: number[], policyShift: number): Level[] {
  const factor = metricShiftOf(policyShift);
  const [median = 0, high = 0] = [quantiles[GRID.length / 2], quantiles[0.9 * GRID.length - 1]];
  const middle = Number(raised(median, factor * 0.99).toPrecision(3));
  const cutoffs = high > raised(middle, 1.1) ? [middle, Number(high.toPrecision(3))] : [middle];
  return cutoffs.map((above) => {
    const shareAt = (times: number): number =>
      quantiles.filter((value) => raised(value, times) > above).length / quantiles.length;
    // Nothing but zero lies at or below a cut-off of zero, and no factor moves zero.
    const shift = above === 0 ? factor : shareAt(factor) / Math.max(FLOOR, shareAt(1));
    return { above, shift: Math.max(MIN_SHIFT, shift) };
  });
}
