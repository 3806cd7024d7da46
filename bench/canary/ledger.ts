/** Keeps the sums that the server asks the warehouse for, up to date as simulated sessions come in. */
import { STEP_MS, type Step } from "../../src/measures/canary/strata.js";
import { capFor, type UserGroup } from "../../src/measures/canary/users.js";
import type { Observed } from "../../src/measures/canary/verdict.js";
import type { SimulatedSession } from "./traffic.js";

const SIDES = ["canary", "other"] as const;

interface Sums {
  steps: Step[];
  cappedSteps: Step[];
  groups: Record<(typeof SIDES)[number], Map<number, UserGroup>>;
}

const emptyStep = (step: number): Step => ({
  startMs: step * STEP_MS,
  canary: { evaluated: 0, matched: 0 },
  other: { evaluated: 0, matched: 0 },
});

export class Ledger {
  readonly #signals: Sums[];
  readonly #users = new Map<number, SimulatedSession[]>();
  /** How many users have each number of sessions. */
  readonly #sizes: number[] = [];
  #cap = capFor(1);
  canarySessions = 0;

  constructor(signals: number) {
    this.#signals = Array.from({ length: signals }, () => ({
      steps: [],
      cappedSteps: [],
      groups: { canary: new Map(), other: new Map() },
    }));
  }

  /** Puts one user's sessions into the sums, or with a sign of -1 takes them out. */
  #enter(sessions: SimulatedSession[], sign: number): void {
    const size = sessions.length;
    const weight = Math.min(1, this.#cap / size);
    this.#sizes[size] = (this.#sizes[size] ?? 0) + sign;
    for (const side of SIDES) {
      const own = sessions.filter((session) => session.side === side);
      if (!own.length) continue;
      this.#signals.forEach(({ steps, cappedSteps, groups }, signal) => {
        let matched = 0;
        for (const { step, matches } of own) {
          const [plain, capped] = [steps[step]?.[side], cappedSteps[step]?.[side]];
          if (!plain || !capped) throw new Error("A session lies in a step that has not begun.");
          const match = (matches >> signal) & 1;
          matched += match;
          plain.evaluated += sign;
          plain.matched += sign * match;
          capped.evaluated += sign * weight;
          capped.matched += sign * weight * match;
        }
        const key = (size * 1000 + own.length) * 1000 + matched;
        let group = groups[side].get(key);
        if (!group) {
          group = { sessions: size, evaluated: own.length, matched, users: 0 };
          groups[side].set(key, group);
        }
        group.users += sign;
      });
    }
  }

  #medianSize(): number {
    let left = this.#users.size / 2;
    return this.#sizes.findIndex((users = 0) => {
      left -= users;
      return left < 0;
    });
  }

  /** Takes the sessions of the next step. */
  add(sessions: SimulatedSession[]): void {
    for (const { steps, cappedSteps } of this.#signals) {
      steps.push(emptyStep(steps.length));
      cappedSteps.push(emptyStep(cappedSteps.length));
    }
    for (const session of sessions) {
      const own = this.#users.get(session.user) ?? [];
      if (own.length) this.#enter(own, -1);
      own.push(session);
      this.#users.set(session.user, own);
      this.#enter(own, 1);
      if (session.side === "canary") this.canarySessions++;
    }
    const cap = capFor(this.#medianSize());
    if (cap === this.#cap) return;
    const capped = [...this.#users.values()].filter((own) => own.length > Math.min(cap, this.#cap));
    for (const own of capped) this.#enter(own, -1);
    this.#cap = cap;
    for (const own of capped) this.#enter(own, 1);
  }

  observed(): Observed[] {
    const present = (groups: Map<number, UserGroup>): UserGroup[] => [...groups.values()].filter(({ users }) => users);
    return this.#signals.map(({ steps, cappedSteps, groups }) => ({
      steps,
      cappedSteps,
      cap: this.#cap,
      users: { canary: present(groups.canary), other: present(groups.other) },
    }));
  }
}
