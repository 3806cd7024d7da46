import { useParam } from "./address.js";

/** The time window as the address gives it. An absent `since` is the API's default. */
export interface WindowQuery {
  [name: string]: string | undefined;
  since: string | undefined;
  until: string | undefined;
}

export const DEFAULT_SINCE = "30d";

export function useWindow(): WindowQuery {
  return { since: useParam("since"), until: useParam("until") };
}
