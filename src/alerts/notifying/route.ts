import type { Config } from "../../schemas/config/index.js";

/** The entry of `owners` for every owner that has none of their own. */
const DEFAULT_OWNER = "default";

/** The names of the channels that a signal's pages go to. */
export function route({ owners }: Config, owner: string, notify: string[] | undefined): string[] {
  const listed = new Map(Object.entries(owners));
  return [...new Set(notify ?? listed.get(owner) ?? listed.get(DEFAULT_OWNER))];
}
