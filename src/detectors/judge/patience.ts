import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { backoffMs } from "../../runtime/backoff.js";
import type { Session } from "../../schemas/session.js";
import { MINUTE_MS, SECOND_MS } from "../../schemas/time.js";
import { type Outcome, outcomeOf } from "../../schemas/verdict.js";
import { outcomeOfAnswer } from "./answer.js";
import type { Failure, Reply } from "./endpoint.js";

const isPassing = ({ cause }: Failure): boolean => cause === "outage" || cause === "rate limit";

/** How long to send nothing, after this many failures in a row. */
export function pauseMs(failure: Failure, failures: number): number {
  if (isPassing(failure)) return failure.retryAfterMs ?? backoffMs(failures, { longestMs: MINUTE_MS });
  return failure.cause === "quota" ? 15 * MINUTE_MS : MINUTE_MS;
}

const MAX_ATTEMPTS = 3;
const MAX_WAIT_MS = 30 * SECOND_MS;

/** For a person who is waiting, and so cannot be told "pending": a few tries, and then an `error` outcome. */
export function createPatience(concurrency: number): (session: Session, ask: () => Promise<Reply>) => Promise<Outcome> {
  const limit = pLimit(concurrency);
  /** A wrong key, an empty account or an endpoint that stays down fails every later session alike. */
  let lasting: Failure | undefined;
  return (session, ask) =>
    limit(async () => {
      for (let attempts = 1; !lasting; attempts++) {
        const reply = await ask();
        if ("answer" in reply) return outcomeOfAnswer(reply.answer, session);
        const waitMs = pauseMs(reply.failure, attempts);
        if (!isPassing(reply.failure) || attempts === MAX_ATTEMPTS || waitMs > MAX_WAIT_MS) lasting = reply.failure;
        else await sleep(waitMs);
      }
      return outcomeOf("error", lasting.problem);
    });
}
