/** Briefs for coding agents. */
import type { Context } from "../context.js";
import { composeBrief } from "../dispatch/brief.js";
import type { Feature } from "../feature.js";

export function dispatch(context: Context): Feature {
  return { handlers: { getBrief: (input) => composeBrief(context, { ...input, cause: "requested" }) } };
}
