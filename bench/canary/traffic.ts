/** A simulated day of two releases. */
import type { Random } from "../../src/demo/random.js";
import { STEP_MS } from "../../src/measures/canary/strata.js";
import { DAY_MS } from "../../src/schemas/time.js";
import { poisson } from "../alerts/draws.js";

export const STEPS = DAY_MS / STEP_MS;

export interface World {
  sessionsPerDay: number;
  /** The canary's share of the users who arrive in a step. */
  shareAt(step: number): number;
  /** The chance that a user has another session, and that it ends as their last one did on a signal. */
  returns: number;
  repeatsOutcome: number;
  /** Whether a user stays on one release. */
  isSticky: boolean;
  /** The share of users who fail one signal 40 times in two hours. */
  stuck: number;
  /** Each lasts from half an hour to two hours, and fails a further fifth of the sessions on a third of the signals. */
  outagesPerDay: number;
}

export const USUAL: World = {
  sessionsPerDay: 100_000,
  shareAt: () => 0.1,
  returns: 0.5,
  repeatsOutcome: 0.3,
  isSticky: true,
  stuck: 1 / 5000,
  outagesPerDay: 2,
};

/** A signal's rate on each release, outside outages. */
export interface Rates {
  canary: number;
  other: number;
}

export interface SimulatedSession {
  user: number;
  step: number;
  side: keyof Rates;
  /** One bit for each signal. */
  matches: number;
}

const STUCK_SESSIONS = 40;
const STUCK_STEPS = 24;
const OUTAGE_RATE = 0.2;

/** For each step, the bits of the signals that an outage hits. */
function outagesOf(world: World, signals: number, random: Random): number[] {
  const hit = new Array<number>(STEPS).fill(0);
  for (let left = poisson(random, world.outagesPerDay); left > 0; left--) {
    let bits = 0;
    for (let signal = 0; signal < signals; signal++) if (random.chance(1 / 3)) bits |= 1 << signal;
    const from = random.between(0, STEPS);
    const to = Math.min(STEPS, from + random.between(6, 25));
    for (let step = from; step < to; step++) hit[step] = (hit[step] ?? 0) | bits;
  }
  return hit;
}

/** Yields the sessions of each step in turn. */
export function* dayOf(world: World, rates: Rates[], random: Random): Generator<SimulatedSession[]> {
  const outages = outagesOf(world, rates.length, random);
  const steps = Array.from({ length: STEPS }, (): SimulatedSession[] => []);
  let user = 0;

  function visit(firstStep: number): void {
    user++;
    const pickSide = (): keyof Rates => (random.chance(world.shareAt(firstStep)) ? "canary" : "other");
    const stuckOn = random.chance(world.stuck) ? 1 << random.between(0, rates.length) : 0;
    let side = pickSide();
    let own = 0;
    for (let count = 0, step = firstStep; step < STEPS; ) {
      let matches = stuckOn;
      for (let signal = 0; signal < rates.length; signal++) {
        const bit = 1 << signal;
        if (!count || !random.chance(world.repeatsOutcome)) {
          own = random.chance(rates[signal]?.[side] ?? 0) ? own | bit : own & ~bit;
        }
        if ((outages[step] ?? 0) & bit && random.chance(OUTAGE_RATE)) matches |= bit;
      }
      steps[step]?.push({ user, step, side, matches: matches | own });
      count++;
      if (stuckOn ? count === STUCK_SESSIONS : !random.chance(world.returns)) return;
      step = stuckOn ? firstStep + Math.floor((count * STUCK_STEPS) / STUCK_SESSIONS) : step + random.between(0, 4);
      if (!world.isSticky) side = pickSide();
    }
  }

  for (const [step, sessions] of steps.entries()) {
    const wave = 1 + 0.5 * Math.sin((2 * Math.PI * step) / STEPS);
    const users = poisson(random, (world.sessionsPerDay * (1 - world.returns) * wave) / STEPS);
    for (let index = 0; index < users; index++) visit(step);
    yield sessions;
  }
}
