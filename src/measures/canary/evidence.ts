/**
 * Evidence that stays valid however often it is read. Each test is a bet against a hypothesis, placed anew in each
 * stratum, at odds that are at best fair if the hypothesis is true. Then the chance that the stake ever grows to 1/α
 * times its start is at most α (Ville's inequality). No one bet suits every rate, so the stake is spread over several.
 */
import type { Pair } from "./strata.js";

/** Added to a signal's limit, so that one that hardly ever matches can pass. */
const ALLOWANCE = 0.005;

export const limitOf = (otherRate: number, margin: number): number => margin * otherRate + ALLOWANCE;

/** The logarithm of what each bet has multiplied its stake by. Those of two sets of strata add up. */
export type Gains = number[];

/** What the whole stake has been multiplied by: the e-value. */
export const evidenceOf = (gains: Gains): number => gains.reduce((sum, gain) => sum + Math.exp(gain), 0) / gains.length;

const RATIOS = [1.2, 1.6, 2.2, 3, 4.5, 8, 20];

/**
 * Bets against "the canary's rate is no higher". If the rates are equal, a stratum's matches fall on its sessions at
 * random, and the canary's count is hypergeometric. Each bet multiplies its stake by `ratio` for each of the canary's
 * matches, and pays the mean of that. Either binomial that approximates the count bounds that mean (Hoeffding, 1963).
 */
export function gainsOnRise(strata: readonly Pair[]): Gains {
  return RATIOS.map((ratio) => {
    let gain = 0;
    for (const { canary, other } of strata) {
      const [sessions, matches] = [canary.evaluated + other.evaluated, canary.matched + other.matched];
      const price = Math.min(
        matches * Math.log1p(((ratio - 1) * canary.evaluated) / sessions),
        canary.evaluated * Math.log1p(((ratio - 1) * matches) / sessions),
      );
      gain += canary.matched * Math.log(ratio) - price;
    }
    return gain;
  });
}

const RISKS = [0.05, 0.15, 0.3, 0.4, 0.5, 0.65, 0.9];

/**
 * Bets against "the canary's rate is at or over its limit". Each match of the canary loses the share `risk` of the
 * stake. Each match of the other release wins some, and so does each session of the canary. The winnings are set so
 * that for n canary sessions the mean factor is at most exp(n · risk · (limit − the canary's rate)), at any two rates.
 */
export function gainsOnSafety(strata: readonly Pair[], margin: number): Gains {
  return RISKS.map((fullRisk) => {
    let gain = 0;
    for (const { canary, other } of strata) {
      const odds = canary.evaluated / other.evaluated;
      // Late in a rollout the other release has few sessions, and a full bet would be mostly noise.
      const risk = fullRisk / Math.max(1, odds);
      gain += risk * ALLOWANCE * canary.evaluated;
      gain += canary.matched * Math.log1p(-risk) + other.matched * Math.log1p(risk * margin * odds);
    }
    return gain;
  });
}
