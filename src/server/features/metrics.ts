import type { EdgeContext } from "../context.js";
import type { Feature } from "../feature.js";

export function metrics(_context: EdgeContext): Feature {
  return {};
}
