/** Reads the tool spans, so that a call which two layers traced is one run. */
import { isObject, objectOf } from "../collector/json.js";
import type { Json } from "../schemas/records.js";
import type { Contents } from "./contents.js";
import type { Result } from "./items.js";
import { fillIn } from "./logs.js";
import { byTime, groupBy, type SpanNode } from "./tree.js";

/** A tool span, with its content read. */
export interface Run {
  node: SpanNode;
  id: string;
  name: string;
  arguments: Json | undefined;
  result: Result | undefined;
  /** The span tells of a hand-off, and has the two agents' names where a tool has its arguments and result. */
  isHandOff: boolean;
}

/** Around the tool's name, a span's may have the protocol's method, or that of the object that was called. */
const DECORATION = /^(?:.*\btools\/call |execute_tool )|\.(?:__call__|a?call|tool)$/g;

/** A framework may put a server's or a plugin's name before the tool's, as in `mcp__shop__get_order`. */
export function isSameTool(a: string, b: string): boolean {
  const [shorter, longer] = a.length < b.length ? [a, b] : [b, a];
  return a === b || (longer.endsWith(shorter) && /[\W_]/.test(longer.at(-shorter.length - 1) ?? ""));
}

/** Decorators record a call as `{ args, kwargs }`, and MCP clients as `{ name, arguments }`. */
function ownArguments(given: Json | undefined, name: string): Json | undefined {
  const { args = [], kwargs, arguments: inner, ...rest } = objectOf(given);
  const hasOnlyOptions = Object.values(rest).every((value) => typeof value === "boolean");
  if (isObject(kwargs) && Array.isArray(args) && !args.length && hasOnlyOptions) return kwargs;
  return isObject(inner) && (rest.name ?? rest.tool_name) === name ? inner : given;
}

function runOf(node: SpanNode, contents: Contents): Run {
  const { span } = node;
  const name = (span.toolName ?? span.name).replace(DECORATION, "");
  const id = span.toolCallId ?? "";
  if (/^hand-?off to /i.test(name)) return { node, id, name, arguments: {}, result: undefined, isHandOff: true };
  const given = contents.parts(span.input).find((part) => part.type === "tool_call")?.arguments;
  const result = contents.parts(span.output).find((part) => part.type === "tool_result");
  return { node, id, name, arguments: ownArguments(given, name), result, isHandOff: false };
}

/** The call failed if either layer says so. */
export function absorb(outer: Run, inner: Run): void {
  outer.arguments ??= inner.arguments;
  outer.result ??= inner.result;
  fillIn(outer.node.span, inner.node.span, ["failed", "error", "errorType"]);
}

export const mayBeOneCall = (a: Run, b: Run): boolean =>
  isSameTool(a.name, b.name) && (!a.id || !b.id || a.id === b.id);

/** The only tool span inside another for the same tool is a lower layer of it. Several are retries, or other calls. */
export function findRuns(nodes: SpanNode[], contents: Contents): Run[] {
  const runs = new Map(nodes.filter(({ span }) => span.kind === "tool").map((node) => [node, runOf(node, contents)]));
  const inside = groupBy(runs.values(), ({ node }) => node.trace.id + node.tool?.span.spanId);
  for (const run of [...runs.values()].reverse()) {
    const { tool, trace } = run.node;
    const outer = tool && runs.get(tool);
    if (!outer || !mayBeOneCall(outer, run) || inside.get(trace.id + tool.span.spanId)?.length !== 1) continue;
    let above = run.node.parent;
    while (above !== tool && above?.span.kind === "other") above = above.parent;
    if (above !== tool) continue;
    absorb(outer, run);
    runs.delete(run.node);
  }
  return [...runs.values()].sort((a, b) => byTime(a.node.span, b.node.span));
}
