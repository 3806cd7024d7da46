import { TimeLimitError, withinTimeLimit } from "../../runtime/time-limit.js";
import { DETECTOR_LIMIT_MS } from "../batch.js";

/** Enough to compare every pair of 2,000 tool calls. Counting steps gives the same verdict on any machine. */
const MAX_STEPS = 5_000_000;
const CHARS_PER_STEP = 16;

/** Made once: CEL's `exists` and `||` swallow an error and go on, so it may be thrown very many times. */
const EXHAUSTED = new Error(
  "it does too much work on this session; use fewer nested loops or repeats, or a narrower scope",
);

let stepsLeft = 0;

/** Charges for the size of a list, map or text, and hands it back. */
export function charge<Value>(value: Value): Value {
  if (typeof value === "string") stepsLeft -= value.length / CHARS_PER_STEP;
  else if (Array.isArray(value) || value instanceof Uint8Array) stepsLeft -= value.length + 1;
  else if (typeof value === "object" && value !== null) stepsLeft -= Object.keys(value).length + 1;
  if (stepsLeft < 0) throw EXHAUSTED;
  return value;
}

/**
 * Runs one evaluation on a fresh allowance. Evaluation is synchronous, so two never overlap. The clock is for work that
 * steps undercount, such as a schema's pattern, or searching long texts in a nested loop.
 */
export function metered<Result>(evaluate: () => Result): Result {
  stepsLeft = MAX_STEPS;
  try {
    const result = withinTimeLimit(evaluate, DETECTOR_LIMIT_MS);
    if (stepsLeft >= 0) return result;
  } catch (error) {
    if (!(error instanceof TimeLimitError)) throw error;
  }
  throw EXHAUSTED;
}
