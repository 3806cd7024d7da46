import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../../runtime/backoff.js";
import { UnavailableError } from "../../schemas/errors.js";

/** Of those that conflict, one always gets through, so this many tries outlast any crowd of writers. */
const MAX_TRIES = 60;

/** PostgreSQL's codes for a failure to serialise, and for a deadlock. */
const isConflict = (error: unknown): boolean =>
  error instanceof Error && "code" in error && (error.code === "40001" || error.code === "40P01");

export async function retryingConflicts<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!isConflict(error)) throw error;
      if (tries === MAX_TRIES) throw new UnavailableError("Others keep changing the same rows. Try again.");
      await sleep(Math.random() * backoffMs(tries, { firstMs: 10, longestMs: 250 }));
    }
  }
}
