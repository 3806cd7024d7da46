import { InputError } from "../schemas/errors.js";
import type { Selection, TrafficFilter } from "../schemas/selection.js";
import { momentMs } from "../schemas/time.js";

interface SelectionInput extends Pick<TrafficFilter, "environment" | "service"> {
  since: string;
  until?: string | undefined;
}

/** The sessions that a route's `since`, `until`, `environment` and `service` name. */
export function windowOf({ since, until, environment, service }: SelectionInput, nowMs: number): Selection {
  // A future timestamp is clamped to its arrival, which may be this very millisecond.
  const window = { fromMs: momentMs(since, nowMs), toMs: until ? momentMs(until, nowMs) : nowMs + 1 };
  if (window.fromMs >= window.toMs) throw new InputError(`since must be earlier than ${until ? "until" : "now"}.`);
  return { ...window, ...(environment && { environment }), ...(service && { service }) };
}
