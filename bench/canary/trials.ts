/** The four cases by which the canary is judged. Each trial asks for a verdict every five minutes, for up to a day. */
import { Random } from "../../src/demo/random.js";
import { limitOf } from "../../src/measures/canary/evidence.js";
import { overallVerdict, verdictOf, viewsOf } from "../../src/measures/canary/verdict.js";
import type { CanaryVerdict } from "../../src/schemas/api/releases.js";
import { Ledger } from "./ledger.js";
import { dayOf, type Rates, type World } from "./traffic.js";

const SIGNALS = 20;
const MARGIN = 1.5;

/** From 0% to 10%, closer together at the low end, where a pass takes longest. */
const EQUAL: Rates[] = Array.from({ length: SIGNALS }, (_, index) => {
  const rate = 0.1 * (index / (SIGNALS - 1)) ** 2;
  return { canary: rate, other: rate };
});

/** The canary's sessions at the first look that gave each verdict, or Infinity. */
type Firsts = Record<"pass" | "worse", number>;

function trial(world: World, rates: Rates[], seed: number, endsOn: CanaryVerdict): Firsts {
  const ledger = new Ledger(rates.length);
  const firsts = { pass: Infinity, worse: Infinity };
  for (const sessions of dayOf(world, rates, new Random(seed))) {
    ledger.add(sessions);
    const verdict = overallVerdict(
      ledger
        .observed()
        .map(viewsOf)
        .map((views) => verdictOf({ rise: views, level: views, margin: MARGIN, among: SIGNALS })),
    );
    if (verdict !== "undecided") firsts[verdict] = Math.min(firsts[verdict], ledger.canarySessions);
    if (verdict === endsOn) break;
  }
  return firsts;
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
const shareFinite = (values: number[]): number => values.filter(Number.isFinite).length / values.length;
const seeds = (trials: number, from: number): number[] => Array.from({ length: trials }, (_, index) => from + index);

export function equalReleases(world: World, trials: number): { falseWorse: number; sessionsToPass: number } {
  const results = seeds(trials, 1_000_000).map((seed) => trial(world, EQUAL, seed, "worse"));
  return {
    falseWorse: shareFinite(results.map(({ worse }) => worse)),
    sessionsToPass: median(results.map(({ pass }) => pass)),
  };
}

/** The signal is asked alone, as if the other 19 had passed from the start. That can only raise the share. */
export function falsePasses(world: World, trials: number): number {
  const results = seeds(trials, 2_000_000).map((seed) => {
    const other = EQUAL[seed % SIGNALS]?.other ?? 0;
    // A stuck user picks one of the signals, and there is only this one to pick.
    const alone = { ...world, stuck: world.stuck / SIGNALS };
    return trial(alone, [{ other, canary: 1.02 * limitOf(other, MARGIN) }], seed, "pass");
  });
  return shareFinite(results.map(({ pass }) => pass));
}

export function sessionsToWorse(world: World, trials: number): number {
  const rates = [{ other: 0.02, canary: 0.06 }, ...EQUAL.slice(1)];
  return median(seeds(trials, 3_000_000).map((seed) => trial(world, rates, seed, "worse").worse));
}
