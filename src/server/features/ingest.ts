import type { EdgeContext } from "../context.js";
import type { Feature } from "../feature.js";

export function ingest(_context: EdgeContext): Feature {
  return {};
}
