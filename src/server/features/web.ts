import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function web(_context: Context): Feature {
  return {};
}
