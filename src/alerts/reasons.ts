/** Why the alert fired or stopped, in a sentence or two. */
import type { Evidence, Trouble } from "../schemas/events.js";
import { iso } from "../schemas/time.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { percent, share, sliceName, utcMinute } from "../text/figures.js";
import { amount, spread } from "../text/metric.js";

export const against = (baselineRate: number | null): string =>
  baselineRate === null ? "with no baseline yet" : `against a baseline of ${percent(baselineRate)}`;

function metricReason({ metric, slice, cause }: Trouble & { metric: object }, since: string): string {
  const { unit, usual } = metric;
  const where = slice ? ` on ${sliceName(slice)}` : "";
  const before = usual
    ? ` Before, it had a median of ${amount(usual.p50, unit)} and a 95th percentile of ${amount(usual.p95, unit)}.`
    : "";
  return `It has ${cause === "creep" ? "crept up" : "risen"}${where}: ${spread(metric, unit)} ${since}.${before}`;
}

export function openingReason(
  { definition, resolvedBelow }: StoredSignal,
  { evidence, trouble }: { evidence: Evidence; trouble: Trouble },
): string {
  const { cause, slice, concentration, metric } = trouble;
  const since = `since ${utcMinute(iso(evidence.fromMs))}`;
  if (metric) return metricReason({ ...trouble, metric }, since);
  if (slice && concentration) {
    const own = `The rate on ${sliceName(slice)} is ${share(concentration)} ${since}`;
    return `${own}, where ${percent(slice.expectedRate)} was to be expected. Over all traffic it is ${share(evidence)}.`;
  }
  const rate = `${share(evidence)} ${since}`;
  if (cause === "creep")
    return `The rate has crept up to ${rate}, from ${percent(evidence.baselineRate ?? 0)} in earlier weeks.`;
  if (cause === "ceiling") {
    return `The rate is ${rate}, above the ceiling of ${percent(definition.alert.above ?? 0)}, ${against(evidence.baselineRate)}.`;
  }
  if (resolvedBelow !== null) return `The rate is ${rate}, and was to stay below ${percent(resolvedBelow)}.`;
  return `The rate is ${rate}, ${against(evidence.baselineRate)}.`;
}
