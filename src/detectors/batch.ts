/** Runs one detector on many sessions, so that those on which it runs away cost the others little. */
import { withinTimeLimit } from "../runtime/time-limit.js";
import type { Session } from "../schemas/session.js";
import { SECOND_MS } from "../schemas/time.js";
import { type Outcome, outcomeOf } from "../schemas/verdict.js";

/** What a rule or a script may take on one session. */
export const DETECTOR_LIMIT_MS = 2 * SECOND_MS;
/** Once a detector has lost this much time to its limits in a batch, it gets the short limit for the rest. */
const PATIENCE_MS = 3 * SECOND_MS;
const SHORT_LIMIT_MS = 200;
/** Past that, a detector that runs into its limit on every session would otherwise hold up all other signals for minutes. */
const MAX_LOSSES_IN_A_ROW = 10;
const GAVE_UP = "It was not run, after it kept passing its limits on other sessions. Mend it, then run a backfill.";
/** Most runaways are stopped by a count of steps, long before the clock, so only the reason tells them from other errors. */
const OVER_LIMIT = /past its (time|memory) limit|does too much work/;
/** Sessions share one timer for this long. */
const SLICE_MS = 15;

/** One part of a signal: its scope, or its detector. */
export interface Stage<Result extends Outcome | undefined> {
  /** Gives undefined to leave the session to the next stage. */
  decide(session: Session): Result;
  /** In place of `withinTimeLimit`, for a stage that must clean up after it was stopped. */
  together?(calls: () => void, limitMs: number): void;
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

export function decideAll(stage: Stage<Outcome | undefined>, sessions: Session[]): (Outcome | undefined)[] {
  const { together = withinTimeLimit } = stage;
  const outcomes: (Outcome | undefined)[] = [];
  let lostMs = 0;
  let lossesInARow = 0;
  while (outcomes.length < sessions.length && (lostMs < PATIENCE_MS || lossesInARow < MAX_LOSSES_IN_A_ROW)) {
    const [startMs, first] = [performance.now(), outcomes.length];
    const isPatient = lostMs < PATIENCE_MS;
    const slice = (): void => {
      for (let session = sessions[outcomes.length]; session; session = sessions[outcomes.length]) {
        outcomes.push(decideOne(stage, session));
        if (performance.now() - startMs > SLICE_MS) return;
      }
    };
    try {
      together(slice, isPatient ? DETECTOR_LIMIT_MS : SHORT_LIMIT_MS);
    } catch (error) {
      // The whole machine may have stood still, so the session that was stopped gets a second try, alone.
      const stopped = sessions[outcomes.length];
      if (stopped) outcomes.push(isPatient ? decideOne(stage, stopped) : stage.failure(error));
    }
    for (const outcome of outcomes.slice(first)) {
      lossesInARow = outcome?.status === "error" && OVER_LIMIT.test(outcome.reason) ? lossesInARow + 1 : 0;
    }
    if (lossesInARow) lostMs += performance.now() - startMs;
  }
  return sessions.map((_, index) => (index < outcomes.length ? outcomes[index] : outcomeOf("error", GAVE_UP)));
}
