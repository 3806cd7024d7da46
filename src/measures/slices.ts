import { type Concentration, DIMENSIONS, type Slice } from "../schemas/api/measures.js";
import type { Config } from "../schemas/config/index.js";
import { InputError } from "../schemas/errors.js";
import type { Window } from "../schemas/time.js";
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

const minus = (a: Share, b: Share): Share => ({ evaluated: a.evaluated - b.evaluated, matched: a.matched - b.matched });
const plus = (a: Share, b: Share): Share => ({ evaluated: a.evaluated + b.evaluated, matched: a.matched + b.matched });
const NOTHING: Share = { evaluated: 0, matched: 0 };

export const sumOf = (shares: Share[]): Share => shares.reduce(plus, NOTHING);

/** Every session is in exactly one environment slice. */
const totalOf = (counts: SliceCounts[]): Share => sumOf(counts.filter((slice) => slice.by === "environment"));

/** The log-likelihood ratio for the slice holding more of the matches than its weight; 0 if it holds fewer. */
function excess(slice: Share, rest: Share, usualRatio: number): number {
  const matches = slice.matched + rest.matched;
  const expected = (matches * slice.evaluated * usualRatio) / (slice.evaluated * usualRatio + rest.evaluated);
  if (!rest.evaluated || slice.matched <= expected) return 0;
  const term = (seen: number, wanted: number): number => (seen && wanted > 0 ? seen * Math.log(seen / wanted) : 0);
  const inMatches = term(slice.matched, expected) + term(rest.matched, matches - expected);
  const inMisses =
    term(slice.evaluated - slice.matched, slice.evaluated - expected) +
    term(rest.evaluated - rest.matched, rest.evaluated - (matches - expected));
  return inMatches + inMisses;
}

/**
 * A new slice with most of the traffic leaves too little beside it to compare with, so what came before it counts too.
 * That would hide a rise that the old slices share, so they must be doing clearly better now.
 */
function hasTakenOver(now: { slice: Share; rest: Share }, before: { slice: Share; rest: Share }): boolean {
  const isNew = before.rest.evaluated > 9 * before.slice.evaluated;
  const halfAsBad = (now.rest.evaluated * now.slice.matched) / now.slice.evaluated / 2;
  return isNew && now.slice.evaluated > now.rest.evaluated && now.rest.matched <= halfAsBad + 1;
}

const MIN_MATCHES = 3;
const FALSE_LEAD_CHANCE = 0.01;

/**
 * The slice that stands out most, if any does after allowing for the number tried. With `baseline`, a slice must have
 * risen more than the rest: one that always fails more often is no news.
 */
export function concentrationOf(current: SliceCounts[], baseline: SliceCounts[] = []): Concentration | null {
  const total = totalOf(current);
  const totalBefore = totalOf(baseline);
  const before = new Map(baseline.map((slice) => [`${slice.by}=${slice.key}`, slice]));
  const overall = (totalBefore.matched + 0.5) / (totalBefore.evaluated + 1);
  // Shrunk towards the overall rate, so that a slice with little history is taken as ordinary.
  const usual = (share: Share): number => (share.matched + 2) / (share.evaluated + 2 / overall);
  let best: Concentration | null = null;
  const threshold = Math.log(current.length / FALSE_LEAD_CHANCE);
  let bestScore = threshold;
  for (const slice of current) {
    if (slice.matched < MIN_MATCHES) continue;
    const past = before.get(`${slice.by}=${slice.key}`) ?? NOTHING;
    const restBefore = minus(totalBefore, past);
    const restNow = minus(total, slice);
    const tookOver = hasTakenOver({ slice, rest: restNow }, { slice: past, rest: restBefore });
    const scoreNow = excess(slice, restNow, usual(past) / usual(restBefore));
    const score = tookOver ? excess(slice, plus(restNow, restBefore), 1) : scoreNow;
    if (score <= bestScore) continue;
    bestScore = score;
    // Earlier traffic is shown only where it is needed, so that a page's figures otherwise add up.
    const rest = scoreNow > threshold ? restNow : plus(restNow, restBefore);
    best = { by: slice.by, key: slice.key || null, ...tally(slice), rest: tally(rest) };
  }
  return best;
}

/** Ties go to the earlier dimension, so a release is named before the prompt version that came with it. */
export async function readAllSlices(
  { warehouse, config }: { warehouse: Warehouse; config: Config },
  detector: DetectorVersion,
  window: Window,
): Promise<SliceCounts[]> {
  const dimensions = dimensionsOf(config);
  const counts = await readSlices(warehouse, detector, { window, dimensions });
  return counts.sort((a, b) => dimensions.indexOf(a.by) - dimensions.indexOf(b.by));
}

/** Where the excess of `window` over the earlier `baseline` window lies. */
export async function findConcentration(
  pipeline: { warehouse: Warehouse; config: Config },
  detector: DetectorVersion,
  { window, baseline }: { window: Window; baseline?: Window | undefined },
): Promise<Concentration | null> {
  const before = baseline && (await readAllSlices(pipeline, detector, baseline));
  return concentrationOf(await readAllSlices(pipeline, detector, window), before);
}
