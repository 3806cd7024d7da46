import type { Series } from "../../../schemas/api/measures.js";
import { floorTo, type Window } from "../../../schemas/time.js";
import { msOf } from "../../text/times.js";

export interface SparkBar {
  /** Its position among the `of` places across the window. */
  place: number;
  of: number;
  atMs: number;
  detectorVersion: number;
  evaluated: number;
  matched: number;
  /** For a metric, the mean of its steps' medians. */
  rate: number;
}

/**
 * Pools a series into at most `most` bars, counted back from the newest step, so that the last bar is a whole one.
 * A bar that spans two detector versions shows the later one alone.
 */
export function sparkBars({ points, stepMs }: Series, { fromMs, toMs }: Window, most: number): SparkBar[] {
  const lastMs = floorTo(toMs - 1, stepMs);
  const steps = (lastMs - floorTo(fromMs, stepMs)) / stepMs + 1;
  const stepsPerBar = Math.ceil(steps / most);
  const of = Math.ceil(steps / stepsPerBar);
  const bars = new Map<number, SparkBar>();
  for (const { at, detectorVersion, evaluated, metric, ...point } of points) {
    if (!evaluated) continue;
    const matched = metric ? Math.max(0, metric.p50) * evaluated : point.matched;
    const place = of - 1 - Math.floor((lastMs - msOf(at)) / stepMs / stepsPerBar);
    const begun = bars.get(place);
    const empty = { place, of, atMs: msOf(at), detectorVersion, evaluated: 0, matched: 0, rate: 0 };
    const bar = begun?.detectorVersion === detectorVersion ? begun : empty;
    bar.evaluated += evaluated;
    bar.matched += matched;
    bar.rate = bar.matched / bar.evaluated;
    bars.set(place, bar);
  }
  return [...bars.values()];
}
