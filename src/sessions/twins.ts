/** A provider's SDK and a library around it may trace one model call as two spans, neither of them below the other. */
import { CALL_FACTS, type SpanRecord } from "../schemas/records.js";
import { fillIn } from "./logs.js";
import { byTime, type SpanNode } from "./tree.js";

/** A twin starts straight after the span around it, so only this many running calls are compared. */
const MAX_RUNNING = 16;
/** Some SDKs round a span's start to the millisecond. */
const TICK_MS = 1;

const USAGE = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "costUsd"] as const;

/** Undefined when one of them is unknown. */
const agree = <Value>(a: Value | undefined, b: Value | undefined): boolean | undefined =>
  a === undefined || b === undefined ? undefined : a === b;

/** An id alone does not show a twin, since mocks and caches repeat ids. One library's parallel calls are never twins. */
function areTwins(outer: SpanRecord, inner: SpanRecord): boolean {
  if (inner.startMs >= outer.endMs || inner.endMs > outer.endMs + TICK_MS) return false;
  const isSameAnswer = agree(outer.responseId, inner.responseId);
  const isOneLibrary = outer.dialect === inner.dialect && outer.name === inner.name;
  if (isSameAnswer && (!isOneLibrary || outer.parentSpanId === inner.parentSpanId)) return true;
  if (isSameAnswer === false || isOneLibrary) return false;
  const evidence = [
    agree(outer.outputTokens, inner.outputTokens),
    agree(outer.output?.join(), inner.output?.join()),
    outer.failed && inner.failed ? agree(outer.input?.at(-1), inner.input?.at(-1)) : undefined,
  ];
  return (
    evidence.includes(true) && !evidence.includes(false) && agree(outer.input?.at(-1), inner.input?.at(-1)) !== false
  );
}

/** The outer span takes what only the inner one knows, and the inner one is left as plumbing. */
export function mergeTwins(nodes: SpanNode[]): void {
  const wrappers = new Set<SpanNode | undefined>();
  for (const node of nodes.toReversed()) {
    if (node.span.kind === "model" || (wrappers.has(node) && node.span.kind !== "tool")) wrappers.add(node.parent);
  }
  const calls = nodes.filter((node) => node.span.kind === "model" && !wrappers.has(node));
  let running: SpanNode[] = [];
  for (const node of calls.sort(
    ({ span: a }, { span: b }) => a.startMs - b.startMs || b.endMs - a.endMs || byTime(a, b),
  )) {
    const { span } = node;
    running = running.filter((other) => other.span.endMs > span.startMs).slice(-MAX_RUNNING);
    const outer = running.findLast((other) => areTwins(other.span, span))?.span;
    if (!outer) {
      running.push(node);
      continue;
    }
    // The inner span is nearer to the provider, which alone knows the usage.
    if (span.outputTokens) for (const key of USAGE) outer[key] = span[key] ?? outer[key];
    fillIn(outer, span, [...CALL_FACTS, "input", "output", "responseId", "failed", "error", "errorType"]);
    outer.shared = [...(outer.shared ?? []), ...(span.shared ?? [])];
    const { input, output, inputTokens, outputTokens, costUsd, ...rest } = span;
    node.span = { ...rest, kind: "other" };
  }
}
