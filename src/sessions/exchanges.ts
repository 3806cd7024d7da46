/** Finds the model calls among the spans, so that a call and its content each count once. */
import { isPythonRepr } from "../collector/json.js";
import type { SpanRecord } from "../schemas/records.js";
import { Thread } from "../schemas/session.js";
import type { Contents } from "./contents.js";
import { fillIn } from "./logs.js";
import { isData } from "./threads/wording.js";
import { byTime, type SpanNode, threadOf } from "./tree.js";

/** A span whose messages were exchanged with a model: a model call, or an agent whose calls were not traced. */
export interface Exchange {
  node: SpanNode;
  isModelCall: boolean;
  /** When its output was given. That is later than the call's end if only a span around the call holds it. */
  answeredMs: number;
}

/** The first and last exchange at or below a span, short of any tool call. */
interface Below {
  first: Exchange;
  last: Exchange;
}

const INHERITED = ["provider", "requestModel", "responseModel", "promptName", "promptVersion"] as const;

/** The history grows with each call, which orders calls that start within one tick of the clock. */
export const byCallOrder = ({ node: { span: a } }: Exchange, { node: { span: b } }: Exchange): number =>
  a.startMs - b.startMs || (a.input?.length ?? 0) - (b.input?.length ?? 0) || byTime(a, b);

const rankOf = ({ first }: Below): number => Thread.options.indexOf(threadOf(first.node));

/** A span's content is that of the main thread below it, if there is one. */
function merged(a: Below | undefined, b: Below): Below {
  if (!a || rankOf(b) < rankOf(a)) return b;
  if (rankOf(a) < rankOf(b)) return a;
  return {
    first: byCallOrder(a.first, b.first) <= 0 ? a.first : b.first,
    last: byCallOrder(a.last, b.last) >= 0 ? a.last : b.last,
  };
}

function lend(outer: SpanRecord, { first, last }: Below): void {
  const { span } = last.node;
  first.node.span.input ??= outer.input;
  if (!span.failed && !span.output && outer.output) {
    span.output = outer.output;
    if (outer.kind === "agent" || !outer.parentSpanId || outer.purpose) last.answeredMs = outer.endMs;
  }
  if (outer.kind !== "model" || first !== last) return;
  fillIn(span, outer, ["finishReason", "inputTokens", "outputTokens", "cacheReadTokens", "costUsd"]);
  if (outer.failed) fillIn(span, outer, ["failed", "error", "errorType"]);
  if (outer.shared) span.shared = [...(span.shared ?? []), ...outer.shared];
}

/**
 * What a span recorded stands in for what the calls below it did not. Until the threads are known, it cannot be said
 * which of several calls a span's content belongs to, so only a span around one call lends it.
 */
export function lendContent(
  nodes: SpanNode[],
  exchanges: Exchange[],
  { areThreadsKnown }: { areThreadsKnown: boolean },
): void {
  const own = new Map(exchanges.map((exchange) => [exchange.node, { first: exchange, last: exchange }]));
  const below = new Map<SpanNode | undefined, Below>();
  for (const node of nodes.toReversed()) {
    const { span, parent } = node;
    const found = own.get(node) ?? below.get(node);
    if (!found || span.kind === "tool" || span.kind === "retrieval") continue;
    const isClear = areThreadsKnown ? threadOf(found.first.node) !== "side" : found.first === found.last;
    if (!own.has(node) && isClear && !isInnerStep(node)) lend(span, found);
    below.set(parent, merged(below.get(parent), found));
  }
}

/** A chain inside another holds prompts and parser output, and not what the user wrote or read. */
const isInnerStep = ({ span, request }: SpanNode): boolean =>
  span.kind === "other" && span.purpose === "workflow" && request !== undefined;

/** In the order of the conversation. A model span around another, as two libraries make, is not a call. */
export function findExchanges(nodes: SpanNode[], contents: Contents): Exchange[] {
  // Where a trace has model calls, a step that only passes the state along must not repeat their answer.
  const traced = new Set(nodes.filter((node) => node.span.kind === "model" && !node.tool).map((node) => node.trace));
  function standsIn(node: SpanNode): boolean {
    const { input, output, kind } = node.span;
    if (!(input || output) || traced.has(node.trace) || isInnerStep(node)) return false;
    // Beside real calls, a span that only passes data, such as a protocol's handshake, is no turn.
    return kind === "agent" || !traced.size || !(input ? isData(contents.text(input)) : isData(contents.text(output)));
  }

  for (const { span, parent, request } of nodes) {
    if (parent) fillIn(span, parent.span, parent.span.kind === "model" ? INHERITED : ["promptName", "promptVersion"]);
    if (request && span.input?.length === 1 && isPythonRepr(contents.text(span.input))) {
      span.input = undefined;
      if (isPythonRepr(contents.text(span.output))) span.output = undefined;
    }
  }
  const exchanges: Exchange[] = [];
  const hasCallBelow = new Map<SpanNode | undefined, boolean>();
  for (const node of nodes.toReversed()) {
    const { span, parent } = node;
    if (span.kind === "tool" || span.kind === "retrieval") continue;
    const below = hasCallBelow.get(node);
    const isModelCall = span.kind === "model" && !below;
    const isExchange = isModelCall || (below === undefined && standsIn(node));
    if (isExchange) exchanges.push({ node, isModelCall, answeredMs: span.endMs });
    if (isExchange || below !== undefined)
      hasCallBelow.set(parent, Boolean(hasCallBelow.get(parent) || below || isModelCall));
  }
  lendContent(nodes, exchanges, { areThreadsKnown: false });
  return exchanges.sort(byCallOrder);
}
