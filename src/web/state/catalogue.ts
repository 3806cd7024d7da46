/** The names that filters, links and completions offer. They change slowly, so screens share one reading. */
import type { FilterValues } from "../../schemas/api/search.js";
import { MINUTE_MS } from "../../schemas/time.js";
import { useQuery } from "./api.js";

export function useFilterValues(): FilterValues | undefined {
  return useQuery("listFilterValues", { since: "30d" }, { refreshMs: 5 * MINUTE_MS, reuse: true, slow: true }).data;
}

/** The name of each signal, by its id. */
export function useSignalNames(): ReadonlyMap<string, string> {
  // A window of one second costs the server next to nothing.
  const signals = useQuery("listSignals", { since: "1s" }, { refreshMs: 0 }).data?.signals;
  return new Map(signals?.map(({ id, name }) => [id, name]));
}
