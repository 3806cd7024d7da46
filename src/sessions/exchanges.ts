/** Finds the model calls among the spans, so that a call, its content and its usage each count once. */
import type { SpanRecord } from "../schemas/records.js";
import { fillIn } from "./logs.js";
import { byTime, type SpanNode } from "./tree.js";

/** The span's messages belong to the conversation. It is a model call, or an agent whose calls were not traced. */
export interface Exchange {
  node: SpanNode;
  isModelCall: boolean;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
}

/** The first and last exchange at or below a span, short of any tool call. */
interface Below {
  first: SpanRecord;
  last: SpanRecord;
  hasModelCall: boolean;
}

const INHERITED = ["provider", "requestModel", "responseModel", "promptName", "promptVersion"] as const;

/** The history grows with each call, which orders calls that start within one tick of the clock. */
const byCallOrder = (a: SpanRecord, b: SpanRecord): number =>
  a.startMs - b.startMs || (a.input?.length ?? 0) - (b.input?.length ?? 0) || byTime(a, b);

function merged(a: Below | undefined, b: Below): Below {
  if (!a) return b;
  return {
    first: byCallOrder(a.first, b.first) <= 0 ? a.first : b.first,
    last: byCallOrder(a.last, b.last) >= 0 ? a.last : b.last,
    hasModelCall: a.hasModelCall || b.hasModelCall,
  };
}

/** What an enclosing span recorded stands in for what its calls did not. */
function lend(outer: SpanRecord, { first, last }: Below): void {
  first.input ??= outer.input;
  if (!last.failed) last.output ??= outer.output;
  if (outer.kind !== "model" || first !== last) return;
  fillIn(last, outer, ["finishReason", "inputTokens", "cacheReadTokens", "outputTokens", "costUsd"]);
  if (outer.failed) fillIn(last, outer, ["failed", "error", "errorType"]);
}

/** In the order of the conversation. A model span around another, as two libraries make, is not a call. */
export function findExchanges(nodes: SpanNode[]): Exchange[] {
  const exchanges: Exchange[] = [];
  const below = new Map<SpanNode | undefined, Below>();
  // Where a trace has model calls, a step that only passes the state along must not repeat their answer.
  const traced = new Set(
    nodes.filter((node) => node.span.kind === "model" && !node.isInsideTool).map((node) => node.trace),
  );
  for (const { span, parent } of nodes) {
    if (parent) fillIn(span, parent.span, parent.span.kind === "model" ? INHERITED : ["promptName", "promptVersion"]);
  }
  for (const node of nodes.toReversed()) {
    const { span, parent } = node;
    if (span.kind === "tool" || span.kind === "retrieval") continue;
    let found = below.get(node);
    const isModelCall = span.kind === "model" && !found?.hasModelCall;
    if (found && !isModelCall) lend(span, found);
    else if (isModelCall || ((span.input || span.output) && !traced.has(node.trace))) {
      exchanges.push({ node, isModelCall });
      found = { first: span, last: span, hasModelCall: isModelCall };
    }
    if (found) below.set(parent, merged(below.get(parent), found));
  }
  return exchanges.sort((a, b) => byCallOrder(a.node.span, b.node.span));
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
