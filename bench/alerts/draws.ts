import type { Random } from "../../src/demo/random.js";

export function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(1 - random.next())) * Math.cos(2 * Math.PI * random.next());
}

export const exponential = (random: Random, mean: number): number => -mean * Math.log(1 - random.next());

export const uniform = (random: Random, low: number, high: number): number => low + (high - low) * random.next();

/** Exact up to a mean of 50, and the normal approximation beyond. */
export function poisson(random: Random, mean: number): number {
  if (mean > 50) return Math.max(0, Math.round(mean + Math.sqrt(mean) * normal(random)));
  let [count, chance] = [0, Math.exp(-mean)];
  for (let left = random.next() - chance; left > 0 && chance > 0; left -= chance) chance *= mean / ++count;
  return count;
}

/** Exact, by inversion. A large draw is split so that its first term does not underflow. */
export function binomial(random: Random, trials: number, rate: number): number {
  let chance = (1 - rate) ** trials;
  if (chance < 1e-200) return binomial(random, trials >> 1, rate) + binomial(random, trials - (trials >> 1), rate);
  const odds = rate / (1 - rate);
  let count = 0;
  for (let left = random.next() - chance; left > 0 && count < trials; left -= chance) {
    chance *= (odds * (trials - count)) / ++count;
  }
  return count;
}
