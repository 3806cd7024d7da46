import { createContext, Script } from "node:vm";

export class TimeLimitError extends Error {}

const timer = { context: createContext({ task: undefined }), script: new Script("task()") };

/**
 * Stops synchronous code, a regular expression included, and then throws `TimeLimitError`. Node's `vm` serves only as
 * the timer and isolates nothing. Starting it starts a thread, so a call inside another keeps the outer one's limit.
 */
export function withinTimeLimit<Result>(task: () => Result, limitMs: number): Result {
  if (timer.context.task) return task();
  timer.context.task = task;
  try {
    return timer.script.runInContext(timer.context, { timeout: limitMs });
  } catch (error) {
    // The error belongs to the other context, so `instanceof` does not know it.
    const code = typeof error === "object" && error !== null && "code" in error ? error.code : undefined;
    throw code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new TimeLimitError("it passed the time limit") : error;
  } finally {
    timer.context.task = undefined;
  }
}
