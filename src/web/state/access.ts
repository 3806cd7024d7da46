import type { RouteReply } from "../../schemas/api/index.js";
import { MINUTE_MS } from "../../schemas/time.js";
import { type Query, useQuery } from "./api.js";

/** The top bar keeps this reply alive, so a screen has it from its first drawing. */
export function useAccess(): Query<RouteReply<"getAccess">>["data"] {
  return useQuery("getAccess", {}, { refreshMs: 5 * MINUTE_MS, reuse: true }).data;
}

/** Screens leave out the actions that the server would refuse. */
export const useMayWrite = (): boolean => useAccess()?.mayWrite ?? false;
