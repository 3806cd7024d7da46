import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function alerts(_context: Context): Feature {
  return {};
}
