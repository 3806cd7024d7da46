import type { Selection } from "../schemas/selection.js";
import { cellsOf } from "./rollups/rollup.js";
import { COHORT_PREFIX, SLICE_KEYS, SLICES } from "./rollups/shapes.js";
import { IS_EVALUATED, isOneOf, literal, verdictsOf } from "./selection.js";
import type { DetectorVersion } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

/** The SQL for a session's keys in one dimension. Any name that is not built in is a cohort. */
export const sliceKeysOf = (by: string): string => SLICE_KEYS.get(by) ?? `[cohorts[${literal(by)}]]`;

export interface SliceCounts {
  by: string;
  /** Empty for sessions that lack the label. */
  key: string;
  evaluated: number;
  matched: number;
}

interface Slice {
  key: string;
  evaluated: number;
  matches: number;
}

/** A cohort can have as many values as there are users. The unlabelled slice and the largest ones are kept. */
const MAX_SLICES = 500;

/** For a dimension with too many keys to be rolled up. */
function readFromFacts(
  warehouse: Warehouse,
  detector: DetectorVersion,
  window: Selection,
  by: string,
): Promise<Slice[]> {
  return warehouse.select(
    `SELECT toString(label) AS key, count() AS evaluated, countIf(status = 'match') AS matches
     FROM ${verdictsOf(detector, window)} ARRAY JOIN ${sliceKeysOf(by)} AS label WHERE status ${IS_EVALUATED}
     GROUP BY key ORDER BY key = '' DESC, evaluated DESC, key LIMIT ${MAX_SLICES}`,
  );
}

/** The rollup holds a cohort only for the sessions that have it. All others make its unlabelled slice. */
function withUnlabelled(slices: Slice[], all: Slice[]): Slice[] {
  const labelled = slices.filter((slice) => slice.key !== "");
  const sumOf = (some: Slice[], field: "evaluated" | "matches"): number =>
    some.reduce((sum, one) => sum + one[field], 0);
  const evaluated = sumOf(all, "evaluated") - sumOf(labelled, "evaluated");
  const matches = sumOf(all, "matches") - sumOf(labelled, "matches");
  return evaluated ? [{ key: "", evaluated, matches }, ...labelled] : labelled;
}

/** In each dimension the unlabelled slice comes first, then the largest. A session with two tools counts in both slices. */
export async function readSlices(
  warehouse: Warehouse,
  detector: DetectorVersion,
  { window, dimensions }: { window: Selection; dimensions: string[] },
): Promise<SliceCounts[]> {
  const storedName = (by: string): string => (SLICE_KEYS.has(by) ? by : COHORT_PREFIX + by);
  const rows = await warehouse.select<Slice & { dimension: string; isCut: boolean }>(
    `SELECT dimension, key, isCut, sum(cell.evaluated) AS evaluated, sum(cell.matches) AS matches
     FROM ${cellsOf(SLICES, { window, detectors: [detector] })} AS cell
     WHERE ${isOneOf("dimension", ["environment", ...dimensions.map(storedName)])}
     GROUP BY dimension, key, isCut ORDER BY key = '' DESC, evaluated DESC, key`,
  );
  const rowsOf = (by: string): typeof rows => rows.filter((row) => row.dimension === storedName(by));
  const counts: SliceCounts[] = [];
  for (const by of dimensions) {
    let slices: Slice[] = rowsOf(by);
    if (rowsOf(by).some((row) => row.isCut)) slices = await readFromFacts(warehouse, detector, window, by);
    else if (!SLICE_KEYS.has(by)) slices = withUnlabelled(slices, rowsOf("environment"));
    counts.push(
      ...slices.slice(0, MAX_SLICES).map(({ key, evaluated, matches }) => ({ by, key, evaluated, matched: matches })),
    );
  }
  return counts;
}
