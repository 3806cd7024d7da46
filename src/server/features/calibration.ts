import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function calibration(_context: Context): Feature {
  return {};
}
