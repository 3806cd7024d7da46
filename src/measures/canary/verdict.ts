/**
 * Decides whether a canary is safe. Each signal is seen in two views:
 *
 * - The plain view counts every session.
 * - The steady view caps each user's weight and leaves out shared outages, so that neither can hide a difference.
 *
 * In both, a release's counts are divided by its design effect, so that users who repeat add no false certainty.
 * A signal is worse when the views together show a rise, and one that shows it puts the rate over the limit. It passes
 * when the steady view shows the rate to be under the limit, and the plain view's estimate agrees.
 *
 * Any one signal can make the whole worse, so the signals share that risk. The whole passes only when every signal
 * does, which is no likelier than that the one bad signal does, so each signal has all of that risk.
 */
import type { CanaryVerdict } from "../../schemas/api/releases.js";
import { evidenceOf, gainsOnRise, gainsOnSafety, limitOf } from "./evidence.js";
import { withoutOutages } from "./outages.js";
import { type Counts, type Pair, ratesOf, type Step, strataOf, total } from "./strata.js";
import { designEffect, type UserGroup } from "./users.js";

/** The chance of ever saying "worse" of equal releases, and that of ever passing a signal that is over its limit. */
export const RISK = 0.05;

/** What two releases did on one signal. */
export interface Observed {
  steps: Step[];
  /** The same, with the sessions of a user who has more than `cap` weighted to add up to `cap`. */
  cappedSteps: Step[];
  cap: number;
  users: { canary: UserGroup[]; other: UserGroup[] };
}

export interface View {
  /** In independent sessions. */
  strata: Pair[];
  rates: { canary: number; other: number };
}

export interface Views {
  /** Whole sessions, over the time in which both releases ran. */
  counts: Pair;
  plain: View;
  steady: View;
}

const divided = ({ evaluated, matched }: Counts, by: number): Counts => ({
  evaluated: evaluated / by,
  matched: matched / by,
});

function viewOf(strata: Pair[], users: Observed["users"], cap: number): View {
  const effects = { canary: designEffect(users.canary, cap), other: designEffect(users.other, cap) };
  return {
    strata: strata.map(({ canary, other }) => ({
      canary: divided(canary, effects.canary),
      other: divided(other, effects.other),
    })),
    rates: ratesOf(strata),
  };
}

export function viewsOf({ steps, cappedSteps, cap, users }: Observed): Views {
  const strata = strataOf(steps);
  return {
    counts: total(strata),
    plain: viewOf(strata, users, Infinity),
    steady: viewOf(withoutOutages(strataOf(cappedSteps)), users, cap),
  };
}

export interface Question {
  /** What must be significantly higher on the canary for it to be worse. */
  rise: Views;
  /** What is held against the limit. It differs from `rise` only for a metric. */
  level: Views;
  margin: number;
  /** How many questions are asked of this canary. */
  among: number;
}

export const isOverLimit = ({ rates }: Pick<View, "rates">, margin: number): boolean =>
  rates.canary > limitOf(rates.other, margin);

export function verdictOf({ rise, level, margin, among }: Question): CanaryVerdict {
  const over = (["plain", "steady"] as const).filter((view) => isOverLimit(level[view], margin));
  if (!over.length) return evidenceOf(gainsOnSafety(level.steady.strata, margin)) >= 1 / RISK ? "pass" : "undecided";
  const evidence = over.reduce((sum, view) => sum + evidenceOf(gainsOnRise(rise[view].strata)) / 2, 0);
  return evidence >= among / RISK ? "worse" : "undecided";
}

/** With nothing to go by, nothing has been shown to be safe. */
export function overallVerdict(verdicts: readonly CanaryVerdict[]): CanaryVerdict {
  if (verdicts.includes("worse")) return "worse";
  return verdicts.length && !verdicts.includes("undecided") ? "pass" : "undecided";
}
