import { SECOND_MS } from "../schemas/time.js";

export interface Backoff {
  /** The wait after the first failure. The default is a second. */
  firstMs?: number;
  longestMs: number;
}

/** How long to wait after this many failures in a row. The wait doubles with each. */
export function backoffMs(failures: number, { firstMs = SECOND_MS, longestMs }: Backoff): number {
  return Math.min(longestMs, firstMs * 2 ** (failures - 1));
}
