/** A judge with known error rates, and a person who is always right. */
import { drawOf } from "../../src/detectors/compile.js";

export interface Trial {
  seed: string;
  trueRate: number;
  sensitivity: number;
  specificity: number;
}

export const reallyFails = ({ seed, trueRate }: Trial, session: string) => drawOf(seed, "truth", session) < trueRate;

export function judgeMatches(trial: Trial, session: string): boolean {
  const draw = drawOf(trial.seed, "judge", session);
  return reallyFails(trial, session) ? draw < trial.sensitivity : draw >= trial.specificity;
}

export const SCENARIOS = [0.02, 0.05, 0.1].flatMap((trueRate) => [
  { trueRate, sensitivity: 0.85, specificity: 0.97 },
  { trueRate, sensitivity: 0.7, specificity: 0.99 },
  { trueRate, sensitivity: 0.95, specificity: 0.9 },
]);

export const covers = (rate: { low: number; high: number } | null, truth: number) =>
  rate !== null && rate.low <= truth && truth <= rate.high;
