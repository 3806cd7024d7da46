import type { DIMENSIONS } from "../schemas/api/measures.js";
import type { Window } from "../schemas/time.js";
import { verdictsOf } from "./latest.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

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
     FROM (SELECT ${labels}, count() AS sessions, countIf(status = 'match') AS matches
           FROM ${from} AND status IN ('no_match', 'match') GROUP BY ${labels})
     ARRAY JOIN arrayConcat(${pairs.join(", ")}) AS pair
     GROUP BY pair ORDER BY key = '' DESC, evaluated DESC, key LIMIT ${MAX_SLICES} BY pair.1`,
    { ...params, dimensions },
  );
}
