import { setImmediate } from "node:timers/promises";

export const SLICE_MS = 15;

/** Await the result often in a long loop. It lets exports and API requests in between. */
export function createPacer(): () => Promise<void> | undefined {
  let sinceMs = performance.now();
  async function pause(): Promise<void> {
    await setImmediate();
    sinceMs = performance.now();
  }
  return () => (performance.now() - sinceMs > SLICE_MS ? pause() : undefined);
}
