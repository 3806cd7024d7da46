import type { DIMENSIONS, Funnel } from "../schemas/api/measures.js";
import type { Window } from "../schemas/time.js";
import { type DetectorVersion, inWindow, verdictsOf } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

export const EVALUATED = "status IN ('no_match', 'match')";
export const MATCHED = "status = 'match'";
const ELIGIBLE = "status != 'out_of_scope'";

export interface Counts extends DetectorVersion, Funnel {
  /** The start of the step, or 0 for the whole window. */
  startMs: number;
  occurrences: number;
  affectedTraces: number;
  eligibleTraces: number;
  matchedCostUsd: number;
  eligibleCostUsd: number;
  firstSeenMs: number;
  lastSeenMs: number;
}

interface StepQuery {
  window: Window;
  stepMs: number;
}

/** Counts for each version of the signals, in each step that has a verdict. */
export function readCounts(
  warehouse: Warehouse,
  signalIds: string[],
  { window, stepMs }: StepQuery,
): Promise<Counts[]> {
  return warehouse.select(
    `SELECT signal AS signalId, version, intDiv(endedMs, ${stepMs}) * ${stepMs} AS startMs,
       count() AS seen, countIf(${ELIGIBLE}) AS eligible, countIf(status = 'not_sampled') AS notSampled,
       countIf(status = 'pending') AS pending, countIf(status = 'error') AS errors,
       countIf(${EVALUATED}) AS evaluated, countIf(${MATCHED}) AS matched,
       sum(occurrenceCount) AS occurrences, sum(affectedTraces) AS affectedTraces,
       sumIf(traces, ${ELIGIBLE}) AS eligibleTraces,
       sumIf(costUsd, ${MATCHED}) AS matchedCostUsd, sumIf(costUsd, ${ELIGIBLE}) AS eligibleCostUsd,
       minIf(firstMs, ${MATCHED}) AS firstSeenMs, maxIf(lastMs, ${MATCHED}) AS lastSeenMs
     FROM verdicts FINAL WHERE signal IN {signals:Array(String)} AND status != 'withdrawn' AND ${inWindow(window)}
     GROUP BY signal, version, startMs ORDER BY startMs, version`,
    { signals: signalIds },
  );
}

export interface UserCounts extends DetectorVersion {
  affected: number;
  eligible: number;
}

export function readUsers(warehouse: Warehouse, signalIds: string[], window: Window): Promise<UserCounts[]> {
  return warehouse.select(
    `SELECT signal AS signalId, version, uniqExactIf(userHash, ${MATCHED}) AS affected, uniqExact(userHash) AS eligible
     FROM verdicts FINAL
     WHERE signal IN {signals:Array(String)} AND status != 'withdrawn' AND ${ELIGIBLE} AND userHash != 0
       AND ${inWindow(window)}
     GROUP BY signal, version`,
    { signals: signalIds },
  );
}

const orUnlabelled = (column: string): string => `if(empty(${column}), [''], ${column})`;

const KEYS_OF: Record<(typeof DIMENSIONS)[number], string> = {
  release: "[release]",
  promptVersion: "[promptVersion]",
  model: orUnlabelled("models"),
  provider: orUnlabelled("providers"),
  environment: "[environment]",
  service: "[service]",
  tool: orUnlabelled("tools"),
};

/** The SQL for a row's keys in one dimension. `nameSql` gives the dimension's name, in case it is a cohort. */
export function sliceKeysOf(name: string, nameSql: string): string {
  return new Map<string, string>(Object.entries(KEYS_OF)).get(name) ?? `[cohorts[${nameSql}]]`;
}

export interface SliceCounts {
  by: string;
  /** Empty for sessions that lack the label. */
  key: string;
  evaluated: number;
  matched: number;
}

/** A cohort can have as many values as there are users. The unlabelled slice and the largest ones are kept. */
const MAX_SLICES = 500;

/** A session with two models or tools counts in both slices. Any other name in `dimensions` is a cohort. */
export function readSlices(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, dimensions }: { window: Window; dimensions: string[] },
): Promise<SliceCounts[]> {
  const { from, params } = verdictsOf(detector, window);
  const pairs = dimensions.map((name, index) => {
    const by = `{dimensions:Array(String)}[${index + 1}]`;
    return `arrayMap(key -> (${by}, toString(key)), ${sliceKeysOf(name, by)})`;
  });
  const labels = "release, promptVersion, models, providers, environment, service, tools, cohorts";
  return warehouse.select(
    `SELECT pair.1 AS by, pair.2 AS key, sum(sessions) AS evaluated, sum(matches) AS matched
     FROM (SELECT ${labels}, count() AS sessions, countIf(${MATCHED}) AS matches
           FROM ${from} AND ${EVALUATED} GROUP BY ${labels})
     ARRAY JOIN arrayConcat(${pairs.join(", ")}) AS pair
     GROUP BY pair ORDER BY key = '' DESC, evaluated DESC, key LIMIT ${MAX_SLICES} BY pair.1`,
    { ...params, dimensions },
  );
}
