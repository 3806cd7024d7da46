import { InputError } from "../schemas/errors.js";
import { momentMs, type Window } from "../schemas/time.js";

/** The window that a route's `since` and `until` name. */
export function windowOf({ since, until }: { since: string; until?: string | undefined }, nowMs: number): Window {
  // A future timestamp is clamped to its arrival, which may be this very millisecond.
  const window = { fromMs: momentMs(since, nowMs), toMs: until ? momentMs(until, nowMs) : nowMs + 1 };
  if (window.fromMs >= window.toMs) throw new InputError(`since must be earlier than ${until ? "until" : "now"}.`);
  return window;
}
