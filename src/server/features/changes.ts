import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function changes(_context: Context): Feature {
  return {};
}
