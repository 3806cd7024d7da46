import { InputError } from "../schemas/errors.js";
import { clockTimeOf, isDayFirst } from "../text/written-time.js";
import { momentsAt } from "./deciding/local-time.js";

/** Reads the times of one column, which must be asked for in their order. */
export function createTimeReader(column: string[], timeZone: string): (text: string) => number {
  const dayFirst = isDayFirst(column);
  const repeated = new Set<number>();
  return (text) => {
    const { localMs, offsetMs } = clockTimeOf(text, dayFirst);
    if (offsetMs !== undefined) return localMs - offsetMs;
    const [first, second] = momentsAt(localMs, timeZone);
    if (first === undefined) {
      throw new InputError(`the clocks of ${timeZone} skip "${text}". If the file's times are UTC, end each with Z.`);
    }
    if (second === undefined) return first;
    // In the hour that the clocks go through twice, a time's second row is the later one.
    const isSecond = repeated.has(localMs);
    repeated.add(localMs);
    return isSecond ? second : first;
  };
}
