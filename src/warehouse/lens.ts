/**
 * A lens changes what one detector's verdicts look like to any read of the facts. With a metric's level as the lens,
 * for example, the sessions above that level are its matches, and buckets, slices and evidence need no SQL of their own.
 */
import type { Lens } from "../schemas/selection.js";
import type { Freshness } from "./buckets.js";
import { NESTED } from "./facts.js";
import { detectorLiteral, literal } from "./selection.js";
import { sliceKeysOf } from "./slices.js";
import type { DetectorVersion } from "./verdicts.js";

export interface LensOptions {
  /** A session matches if the metric is above this. */
  above?: number | undefined;
  /** Only the sessions that may page. The releases stand in the statement, so they must be few. */
  fresh?: Freshness | undefined;
  /** Only the sessions with this label. An empty key stands for those that lack it. */
  slice?: { by: string; key: string } | undefined;
}

function conditionsOf({ fresh, slice }: LensOptions): string[] {
  const stale = fresh?.staleReleases.map(({ service, release }) => `(${literal(service)}, ${literal(release)})`);
  return [
    "ownSlot > 0",
    ...(fresh ? [`verdicts.live[ownSlot] AND endedMs > ${fresh.afterMs}`] : []),
    ...(stale?.length ? [`(service, release) NOT IN (${stale})`] : []),
    ...(slice ? [`has(${sliceKeysOf(slice.by)}, ${literal(slice.key)})`] : []),
  ];
}

/** A session keeps the verdict of this detector alone, and one that has none is left out. */
export function lensOf(detector: DetectorVersion, options: LensOptions): Lens {
  const { above, fresh } = options;
  const name = detectorLiteral(detector);
  const isMatch =
    above === undefined
      ? `verdicts.status[ownSlot] = 'match' AND verdicts.lastMs[ownSlot] > ${fresh?.afterMs ?? -1}`
      : `mapContains(metrics, ${name}) AND metrics[${name}] > ${above}`;
  const changed: Partial<Record<(typeof NESTED)[number], string>> = {
    status: `multiIf(isOwnMatch, 'match', verdicts.status[ownSlot] = 'match', 'no_match', toString(verdicts.status[ownSlot]))`,
    ...(above !== undefined && { firstMs: "endedMs", lastMs: "endedMs", occurrences: "toUInt32(isOwnMatch)" }),
  };
  const own = NESTED.map((field) => `${changed[field] ?? `verdicts.${field}[ownSlot]`} AS own_${field}`);
  const columns = NESTED.map((field) => `\`verdicts.${field}\``);
  return (facts) => `(
    SELECT *, if(isOwnMatch, [${name}], []) AS matched, ${NESTED.map((field, index) => `[own_${field}] AS ${columns[index]}`)}
    FROM (SELECT * EXCEPT (matched, ${columns}), indexOf(verdicts.detector, ${name}) AS ownSlot, ${isMatch} AS isOwnMatch, ${own}
          FROM ${facts} WHERE ${conditionsOf(options).join(" AND ")}))`;
}
