import { z } from "zod";
import type { Selection } from "../schemas/selection.js";
import { HOUR_MS, MINUTE_MS } from "../schemas/time.js";
import { KINDS } from "./rollups/kinds.js";
import { cellsOf } from "./rollups/rollup.js";
import { type DetectorVersion, detectorNamed } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

/** `user` tells a detector's heaviest users apart, and is 0 for all others. */
export type KindCount = [
  startMs: number,
  user: number,
  evaluated: number,
  matched: number,
  liveEvaluated: number,
  liveMatched: number,
];

/** One detector's sessions with the same labels. */
export interface KindCounts {
  signalKey: string;
  service: string;
  release: string;
  /** Prompt version, models and cohorts. */
  labels: [by: string, key: string][];
  counts: KindCount[];
}

export interface KindQuery {
  window: Selection;
  /** Only what happened after this is live. */
  afterMs: number;
  /** Counts are by the hour before this, and by five minutes from then on. */
  fineFromMs: number;
}

const Labels = z.array(z.tuple([z.string(), z.string()]));

export async function readKinds(
  warehouse: Warehouse,
  detectors: DetectorVersion[],
  { window, afterMs, fineFromMs }: KindQuery,
): Promise<KindCounts[]> {
  const isRecent = `hourMs + ${HOUR_MS} > ${afterMs}`;
  const rows = await warehouse.select<Omit<KindCounts, "signalKey" | "labels"> & { detector: string; labels: string }>(
    `SELECT detector, service, release, labels, groupArray(counted) AS counts FROM (
       SELECT detector, service, release, labels,
         [toUInt64(if(hourMs < ${fineFromMs}, hourMs, hourMs + minute * ${MINUTE_MS})) AS step, user, sum(evaluated),
          sum(matches), sumIf(liveEvaluated, ${isRecent}), sumIf(liveMatches, ${isRecent})] AS counted
       FROM ${cellsOf(KINDS, { window, detectors, afterMs })} GROUP BY detector, service, release, labels, step, user
       ORDER BY step, user)
     GROUP BY detector, service, release, labels ORDER BY detector, service, release, labels`,
  );
  return rows.map(({ detector, labels, ...row }) => ({
    ...row,
    signalKey: detectorNamed(detector).signalKey,
    labels: Labels.parse(JSON.parse(labels)),
  }));
}
