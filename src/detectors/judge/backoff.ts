import { MINUTE_MS, SECOND_MS } from "../../schemas/time.js";
import type { Failure } from "./endpoint.js";

/** 1, 2, 4 seconds and so on. */
export const backoffMs = (failures: number, maxMs: number): number => Math.min(maxMs, SECOND_MS * 2 ** (failures - 1));

export const isPassing = ({ cause }: Failure): boolean => cause === "outage" || cause === "rate limit";

/** How long to send nothing, after this many failures in a row. */
export function pauseMs(failure: Failure, failures: number): number {
  if (isPassing(failure)) return failure.retryAfterMs ?? backoffMs(failures, MINUTE_MS);
  return failure.cause === "quota" ? 15 * MINUTE_MS : MINUTE_MS;
}
