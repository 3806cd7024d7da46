import type { Pipeline } from "../ingest/pipeline.js";
import type { Comparison } from "../schemas/api/measures.js";
import { InputError } from "../schemas/errors.js";
import { samplingOf } from "../schemas/signal.js";
import { iso, type Window } from "../schemas/time.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { utcMinute } from "../text/figures.js";
import { readSlices, type SliceCounts } from "../warehouse/slices.js";
import { difference, tally } from "./intervals.js";
import { firstSeenTimes, readFleet } from "./releases/fleet.js";
import { sumOf } from "./slices.js";

type Side = Comparison["before"];

export interface CompareOptions {
  window: Window;
  before?: string | undefined;
  after?: string | undefined;
  atMs?: number | undefined;
}

async function aroundTime(
  pipeline: Pipeline,
  signal: StoredSignal,
  window: Window,
  atMs: number,
): Promise<[Side, Side]> {
  const side = async (label: string, part: Window): Promise<Side> => {
    const counts = await readSlices(pipeline.warehouse, detectorOf(signal), {
      window: part,
      dimensions: ["environment"],
    });
    return { label: `${label} ${utcMinute(iso(atMs))}`, ...tally(sumOf(counts)) };
  };
  return [
    await side("before", { ...window, toMs: Math.min(atMs, window.toMs) }),
    await side("since", { ...window, fromMs: Math.max(atMs, window.fromMs) }),
  ];
}

/** Without names: the newest release against the one before it. */
function twoReleases(counts: SliceCounts[], known: string[], options: CompareOptions): [Side, Side] {
  const withTraffic = known.filter((release) => counts.some((slice) => slice.key === release));
  const unknown = [options.before, options.after].find((release) => release !== undefined && !known.includes(release));
  if (unknown !== undefined) {
    throw new InputError(
      `No release "${unknown}" has been seen. The latest are: ${known.slice(-10).join(", ") || "none"}.`,
    );
  }
  const after = options.after ?? withTraffic.findLast((release) => release !== options.before);
  const before =
    options.before ?? withTraffic.findLast((release) => known.indexOf(release) < known.indexOf(after ?? ""));
  if (before === undefined || after === undefined) {
    throw new InputError(
      "There are not two releases to compare in this window. Widen --since, or split at a time with --at.",
    );
  }
  const side = (label: string): Side => ({
    label,
    ...tally(counts.find((slice) => slice.key === label) ?? { evaluated: 0, matched: 0 }),
  });
  return [side(before), side(after)];
}

async function sidesOf(pipeline: Pipeline, signal: StoredSignal, options: CompareOptions): Promise<[Side, Side]> {
  const { window, atMs } = options;
  const isNamed = options.before !== undefined || options.after !== undefined;
  if (isNamed && atMs !== undefined)
    throw new InputError("Compare either two releases or the two sides of a time, not both.");
  if (atMs !== undefined) return aroundTime(pipeline, signal, window, atMs);
  const counts = await readSlices(pipeline.warehouse, detectorOf(signal), { window, dimensions: ["release"] });
  const known = [...firstSeenTimes((await readFleet(pipeline)).deployments).keys()];
  if (isNamed || signal.resolvedMs === null) return twoReleases(counts, known, options);
  const fixIndex = known.indexOf(signal.resolvedRelease ?? "");
  if (fixIndex < 0) return aroundTime(pipeline, signal, window, signal.resolvedMs);
  // Old releases keep running after a fix ships, so the release is a cleaner cut than the time.
  const side = (label: string, releases: string[]): Side => {
    const slices = counts.filter((slice) => releases.includes(slice.key));
    return { label, ...tally(sumOf(slices)) };
  };
  const fix = signal.resolvedRelease;
  return [side(`before ${fix}`, known.slice(0, fixIndex)), side(`${fix} and later`, known.slice(fixIndex))];
}

export async function compareSignal(
  pipeline: Pipeline,
  signal: StoredSignal,
  options: CompareOptions,
): Promise<Comparison> {
  const [before, after] = await sidesOf(pipeline, signal, options);
  const change = before.rate && after.rate && difference(before.rate, after.rate);
  const verdict = change && change.high < 0 ? "better" : change && change.low > 0 ? "worse" : "too early to tell";
  const { id, detectorVersion } = signal;
  return { id, detectorVersion, sampling: samplingOf(signal.definition), before, after, difference: change, verdict };
}
