import { z } from "zod";
import type { Lens, Selection } from "../schemas/selection.js";
import { HOUR_MS, MINUTE_MS } from "../schemas/time.js";
import { lensOf } from "./lens.js";
import { KINDS, kindsBy } from "./rollups/kinds.js";
import { cellsOf } from "./rollups/rollup.js";
import { FINEST_STEP_MS } from "./rollups/shapes.js";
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

type Row = Omit<KindCounts, "signalKey" | "labels"> & { detector: string; labels: string };

function readRows(warehouse: Warehouse, cells: string, afterMs: number): Promise<Row[]> {
  const isRecent = `hourMs + ${HOUR_MS} > ${afterMs}`;
  return warehouse.select(
    `SELECT detector, service, release, labels, arraySort(groupArray(counted)) AS counts FROM (
       SELECT detector, service, release, labels,
         [toUInt64(hourMs + minute * ${MINUTE_MS}) AS step, user, sum(evaluated), sum(matches),
          sumIf(liveEvaluated, ${isRecent}), sumIf(liveMatches, ${isRecent})] AS counted
       FROM ${cells} GROUP BY detector, service, release, labels, step, user)
     GROUP BY detector, service, release, labels ORDER BY detector, service, release, labels`,
  );
}

const isEmpty = ({ fromMs, toMs, hours }: Selection): boolean =>
  fromMs >= toMs || hours?.every((hourMs) => hourMs + HOUR_MS <= fromMs || hourMs >= toMs) === true;

export async function readKinds(
  warehouse: Warehouse,
  detectors: DetectorVersion[],
  { window, afterMs, fineFromMs }: KindQuery,
): Promise<KindCounts[]> {
  const old = { ...window, toMs: Math.min(window.toMs, fineFromMs) };
  // The facts are read for the recent days, and a lens spares the work on other detectors' verdicts. For a few hours,
  // planning it would cost more than it saves.
  const only = detectors.length === 1 && !window.hours ? detectors[0] : undefined;
  const lens: Lens = window.lens ?? (only ? lensOf(only, {}) : (facts) => facts);
  const recent: Selection = { ...window, fromMs: Math.max(window.fromMs, fineFromMs), lens };
  const parts = [
    { rollup: KINDS, window: old },
    { rollup: kindsBy(FINEST_STEP_MS), window: recent },
  ];
  const rows: Row[][] = [];
  for (const part of parts.filter((one) => !isEmpty(one.window))) {
    rows.push(await readRows(warehouse, cellsOf(part.rollup, { window: part.window, detectors, afterMs }), afterMs));
  }
  return rows.flat().map(({ detector, labels, ...row }) => ({
    ...row,
    signalKey: detectorNamed(detector).signalKey,
    labels: Labels.parse(JSON.parse(labels)),
  }));
}
