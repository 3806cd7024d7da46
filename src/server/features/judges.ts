import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function judges(_context: Context): Feature {
  return {};
}
