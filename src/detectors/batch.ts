import { setImmediate } from "node:timers/promises";
import { SLICE_MS } from "../runtime/pacing.js";
import type { Session } from "../schemas/session.js";
import { SECOND_MS } from "../schemas/time.js";
import { type Outcome, outcomeOf } from "../schemas/verdict.js";

/** A detector that runs into its limit on every session would otherwise hold up all other signals for minutes. */
const MAX_LOST_MS = 3 * SECOND_MS;
const GAVE_UP = "It was not run, after it kept passing its limits on other sessions. Mend it, then run a backfill.";

/** One part of a signal: its scope, or its detector. */
export interface Stage<Result extends Outcome | undefined> {
  /** Gives undefined to leave the session to the next stage. */
  decide(session: Session): Result;
  /** Wraps several calls of `decide`, so that they share a cost. It throws if it had to stop them. */
  together?(calls: () => void): void;
  failure(error: unknown): Outcome;
}

export function decideOne<Result extends Outcome | undefined>(
  stage: Stage<Result>,
  session: Session,
): Result | Outcome {
  try {
    return stage.decide(session);
  } catch (error) {
    return stage.failure(error);
  }
}

/** Works in short slices, and lets exports and API requests in between. */
export async function decideAll(
  stage: Stage<Outcome | undefined>,
  sessions: Session[],
): Promise<(Outcome | undefined)[]> {
  const outcomes: (Outcome | undefined)[] = [];
  let lostMs = 0;
  while (outcomes.length < sessions.length && lostMs < MAX_LOST_MS) {
    const startMs = performance.now();
    const slice = (): void => {
      for (let session = sessions[outcomes.length]; session; session = sessions[outcomes.length]) {
        outcomes.push(decideOne(stage, session));
        if (performance.now() - startMs > SLICE_MS) return;
      }
    };
    try {
      if (stage.together) stage.together(slice);
      else slice();
    } catch {
      // The whole machine may have stood still, so the session that was stopped gets a second try, alone.
      const stopped = sessions[outcomes.length];
      if (stopped) outcomes.push(decideOne(stage, stopped));
    }
    if (outcomes.at(-1)?.status === "error") lostMs += Math.min(performance.now() - startMs, MAX_LOST_MS / 2);
    if (outcomes.length < sessions.length) await setImmediate();
  }
  return sessions.map((_, index) => (index < outcomes.length ? outcomes[index] : outcomeOf("error", GAVE_UP)));
}
