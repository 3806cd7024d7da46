import type { SpanNode } from "./tree.js";

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
}

/** A parent often repeats its children's usage, so it counts only when nothing below it reports any. */
export function totalUsage(nodes: SpanNode[]): Usage {
  const total = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
  const coveredByAny = new Set<SpanNode | undefined>();
  const coveredByCall = new Set<SpanNode | undefined>();
  for (const node of nodes.toReversed()) {
    const { kind, inputTokens = 0, outputTokens = 0, costUsd = 0 } = node.span;
    const reports = inputTokens + outputTokens + costUsd > 0;
    if (reports && !(kind === "model" ? coveredByCall : coveredByAny).has(node)) {
      total.inputTokens += inputTokens;
      total.outputTokens += outputTokens;
      total.costUsd += costUsd;
    }
    // What a tool or an embedding spends is no part of the model call around it.
    if (kind !== "tool" && (coveredByCall.has(node) || (reports && kind === "model"))) coveredByCall.add(node.parent);
    if (coveredByAny.has(node) || (reports && (kind === "model" || kind === "agent" || outputTokens)))
      coveredByAny.add(node.parent);
  }
  return total;
}
