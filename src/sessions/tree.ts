/** A session's spans as trees, in an order that does not depend on how they arrived. */
import {
  type Identity,
  isAgentStep,
  type LogRecord,
  type SessionRecords,
  type SpanRecord,
} from "../schemas/records.js";
import type { Thread } from "../schemas/session.js";

export interface Trace {
  id: string;
  startMs: number;
  identity: Identity;
  /** It shows an agent at work, as a page load or a health check does not. */
  isActive: boolean;
  hasOrphans: boolean;
}

export interface Place {
  thread: Thread;
  /** In words for a person. */
  reason: string;
}

export const threadOf = (node: SpanNode): Thread => node.place?.thread ?? "main";

export interface SpanNode {
  /** A copy, which assembly fills in from logs and from enclosing spans. */
  span: SpanRecord;
  trace: Trace;
  parent: SpanNode | undefined;
  children: SpanNode[];
  logs: LogRecord[];
  /** The nearest tool call above it. */
  tool: SpanNode | undefined;
  /** The outermost span above it that holds a question or an answer, short of any tool call. */
  request: SpanNode | undefined;
  /** The name of the agent at work. */
  agent: string;
  /** Undefined until something shows which thread it is in. In the end that means the main one. */
  place: Place | undefined;
}

export interface Forest {
  /** By start. */
  traces: Trace[];
  /** Each parent before its children. */
  nodes: SpanNode[];
}

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const byTime = (a: SpanRecord, b: SpanRecord): number =>
  a.startMs - b.startMs || a.endMs - b.endMs || compareText(a.traceId, b.traceId) || compareText(a.spanId, b.spanId);

const IDENTITY_FIELDS = ["sessionId", "userId", "service", "environment", "release"] as const;

/** As at intake: a root span's word counts most and a log record's least, and then the least value wins. */
export function identityOf(spans: SpanRecord[], logs: LogRecord[]): Identity {
  const ranks = [spans.filter((span) => !span.parentSpanId), spans, logs];
  const identity: Identity = {};
  for (const field of IDENTITY_FIELDS) {
    for (const records of ranks) {
      let least: string | undefined;
      for (const { [field]: value } of records) if (value && (least === undefined || value < least)) least = value;
      identity[field] = least;
      if (least) break;
    }
  }
  return identity;
}

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function adopt(parent: SpanNode, child: SpanNode): void {
  const { kind, input, output } = parent.span;
  child.parent = parent;
  child.tool = kind === "tool" ? parent : parent.tool;
  if (kind === "tool") return;
  child.agent ||= parent.agent;
  child.request = parent.request ?? ((kind === "agent" || kind === "other") && (input || output) ? parent : undefined);
}

function addTrace(forest: Forest, id: string, spans: SpanRecord[], logs: LogRecord[]): void {
  const trace = {
    id,
    startMs: spans[0]?.startMs ?? 0,
    identity: identityOf(spans, logs),
    isActive: spans.some(isAgentStep) || logs.some(isAgentStep),
    hasOrphans: false,
  };
  forest.traces.push(trace);
  const nodes = new Map<string | undefined, SpanNode>();
  for (const span of spans) {
    nodes.set(span.spanId, {
      span: { ...span },
      trace,
      parent: undefined,
      children: [],
      logs: [],
      tool: undefined,
      request: undefined,
      agent: span.agent ?? "",
      place: undefined,
    });
  }
  for (const log of logs) nodes.get(log.spanId)?.logs.push(log);
  const childrenOf = groupBy(nodes.values(), ({ span }) => span.parentSpanId ?? "");
  const placed = new Set<SpanNode>();
  const tops = [...nodes.values()].filter(({ span }) => !nodes.has(span.parentSpanId));
  // What is left after the tops names its parents in a circle.
  for (const top of [...tops, ...nodes.values()]) {
    if (placed.has(top)) continue;
    trace.hasOrphans ||= top.span.parentSpanId !== undefined;
    placed.add(top);
    const queue = [top];
    for (const node of queue) {
      forest.nodes.push(node);
      node.children = childrenOf.get(node.span.spanId)?.filter((child) => !placed.has(child)) ?? [];
      for (const child of node.children) {
        adopt(node, child);
        placed.add(child);
        queue.push(child);
      }
    }
  }
}

export function buildForest({ spans, logs }: SessionRecords): Forest {
  const forest: Forest = { traces: [], nodes: [] };
  const logsOf = groupBy(logs, (log) => log.traceId);
  for (const [id, ofTrace] of groupBy(spans.toSorted(byTime), (span) => span.traceId)) {
    addTrace(forest, id, ofTrace, logsOf.get(id) ?? []);
  }
  return forest;
}
