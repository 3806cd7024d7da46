import type { PassCount } from "../../schemas/queue.js";

const SIGNIFICANCE = 0.05;

function logChoose(n: number, k: number): number {
  let sum = 0;
  for (let i = 0; i < k; i++) sum += Math.log((n - i) / (k - i));
  return sum;
}

/** Element k-1 is the mean chance that k runs of a case all pass. It goes as far as every case has runs. */
export function passHatK(cases: PassCount[]): number[] {
  if (cases.length === 0) return [];
  const sums = new Array<number>(cases.reduce((least, { runs }) => Math.min(least, runs), Infinity)).fill(0);
  for (const { passes, runs } of cases) {
    let chance = 1;
    for (const [drawn, sum] of sums.entries()) {
      chance *= Math.max(0, passes - drawn) / (runs - drawn);
      sums[drawn] = sum + chance;
    }
  }
  return sums.map((sum) => Number((sum / cases.length).toFixed(6)));
}

/** Fisher's exact test, one-sided: with so few runs, no approximation holds. */
export function fellSignificantly(before: PassCount, now: PassCount): boolean {
  const passes = before.passes + now.passes;
  const ways = logChoose(before.runs + now.runs, passes);
  let chance = 0;
  for (let few = Math.max(0, passes - before.runs); few <= now.passes; few++) {
    chance += Math.exp(logChoose(now.runs, few) + logChoose(before.runs, passes - few) - ways);
  }
  return chance < SIGNIFICANCE - 1e-12;
}
