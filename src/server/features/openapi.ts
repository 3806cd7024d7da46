import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function openapi(_context: Context): Feature {
  return {};
}
