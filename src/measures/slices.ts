import { DIMENSIONS, type Slice } from "../schemas/api/measures.js";
import type { Config } from "../schemas/config/index.js";
import { InputError } from "../schemas/errors.js";
import type { Selection } from "../schemas/selection.js";
import { readSlices, type SliceCounts } from "../warehouse/slices.js";
import type { DetectorVersion } from "../warehouse/verdicts.js";
import type { Warehouse } from "../warehouse/warehouse.js";
import { tally } from "./intervals.js";

export const dimensionsOf = (config: Config): string[] => [...new Set([...DIMENSIONS, ...config.attributes.cohorts])];

export function checkDimension(config: Config, by: string): void {
  const dimensions = dimensionsOf(config);
  if (dimensions.includes(by)) return;
  const help = "To add one, name it under attributes.cohorts in signals.yaml.";
  throw new InputError(`Cannot slice by "${by}". Choose from ${dimensions.join(", ")}. ${help}`);
}

/** The largest first, and the unlabelled one last. */
export function slicesBy(counts: SliceCounts[], by: string): Slice[] {
  return counts
    .filter((slice) => slice.by === by)
    .toSorted((a, b) => Number(a.key === "") - Number(b.key === ""))
    .map((slice) => ({ key: slice.key || null, ...tally(slice) }));
}

interface Share {
  evaluated: number;
  matched: number;
}

export const sumOf = (shares: Share[]): Share => ({
  evaluated: shares.reduce((sum, one) => sum + one.evaluated, 0),
  matched: shares.reduce((sum, one) => sum + one.matched, 0),
});

/** Ties go to the earlier dimension, so a release is named before the prompt version that came with it. */
export async function readAllSlices(
  { warehouse, config }: { warehouse: Warehouse; config: Config },
  detector: DetectorVersion,
  window: Selection,
): Promise<SliceCounts[]> {
  const dimensions = dimensionsOf(config);
  const counts = await readSlices(warehouse, detector, { window, dimensions });
  return counts.sort((a, b) => dimensions.indexOf(a.by) - dimensions.indexOf(b.by));
}
