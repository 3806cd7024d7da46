import type { Json } from "../../schemas/records.js";
import { MAX_DEPTH } from "../limits.js";
import { type Attributes, plain } from "../otlp/raw.js";

type Tree = Map<string, Tree | Json>;

function toJson(node: Tree | Json): Json {
  if (!(node instanceof Map)) return node;
  const entries = [...node].map(([key, child]): [string, Json] => [key, toJson(child)]);
  if (!entries.every(([key]) => /^\d+$/.test(key))) return Object.fromEntries(entries);
  return entries.sort(([a], [b]) => Number(a) - Number(b)).map(([, child]) => child);
}

/** Rebuilds the list that was flattened to keys such as `prefix.0.role`. Gaps in the numbers are closed. */
export function unflatten(attributes: Attributes, prefix: string): Json[] | undefined {
  const root: Tree = new Map();
  for (const [key, value] of attributes) {
    if (!key.startsWith(prefix) || !/^\.\d/.test(key.slice(prefix.length))) continue;
    const path = key.slice(prefix.length + 1).split(".", MAX_DEPTH);
    const leaf = path.pop() ?? "";
    let node = root;
    for (const step of path) {
      const known = node.get(step);
      const child: Tree = known instanceof Map ? known : new Map();
      node.set(step, child);
      node = child;
    }
    node.set(leaf, plain(value));
  }
  const list = toJson(root);
  return Array.isArray(list) && list.length ? list : undefined;
}
