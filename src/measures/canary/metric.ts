/**
 * A metric is over its limit when its median or its 90th percentile is over `margin` times the other release's. That
 * can be asked as a rate: the canary's 90th percentile is over the limit just when more than a tenth of its sessions
 * are. So the tests for rates serve, and one huge value is one match like any other.
 */
import type { Probe, Quantile } from "../../warehouse/canary.js";
import type { DetectorVersion } from "../../warehouse/verdicts.js";

export const SHARES = [0.5, 0.9] as const;

/** How to count the two things of a `Question`. */
export interface Plan {
  rise: Probe;
  level: Probe;
  margin: number;
}

export const ratePlan = (probe: Probe, margin: number): Plan => ({ rise: probe, level: probe, margin });

/** `quantiles` are the other release's, at `SHARES`. */
export function metricPlans(detector: DetectorVersion, quantiles: Quantile[], margin: number): Plan[] {
  const plans = quantiles.map(({ value, above, at }, index): Plan => {
    const limit = { above: value + Math.abs(value) * (margin - 1), share: 0 };
    const rise = { detector, levels: { canary: limit, other: limit } };
    // No margin moves zero, so the question is how many sessions are above it.
    if (value === 0) return ratePlan(rise, margin);
    // Many sessions may have the quantile's very value. They count for as much as makes up the quantile's share.
    const share = Math.max(0, Math.min(1, (1 - (SHARES[index] ?? 0) - above) / at));
    return { rise, level: { detector, levels: { canary: limit, other: { above: value, share } } }, margin: 1 };
  });
  // Where the quantiles are equal, the last asks the most.
  return plans.filter((_, index) => quantiles[index]?.value !== quantiles[index + 1]?.value);
}
