/** Joins tool spans to the calls in the messages. Call ids repeat within real sessions, so they are not keys. */
import { objectOf } from "../collector/json.js";
import type { Json } from "../schemas/records.js";
import type { Step, ToolCall } from "../schemas/session.js";
import { type Contents, scalarOf } from "./contents.js";
import type { CallEntry, Result } from "./conversation.js";
import { fillIn } from "./logs.js";
import { byTime, groupBy, type SpanNode } from "./tree.js";

/** A tool span, with its content read. */
export interface Run {
  node: SpanNode;
  id: string;
  name: string;
  arguments: Json | undefined;
  result: Result | undefined;
}

/** An MCP client's span inside a framework's span for the same tool is one call, which failed if either did. */
export function findRuns(nodes: SpanNode[], contents: Contents): Run[] {
  const runs: Run[] = [];
  const enclosing = new Map<SpanNode | undefined, Run | undefined>();
  for (const node of nodes) {
    const { span } = node;
    const outer = enclosing.get(node.parent);
    if (span.kind !== "tool") {
      if (outer && span.kind === "other") enclosing.set(node, outer);
      continue;
    }
    const run: Run = {
      node,
      id: span.toolCallId ?? "",
      name: span.toolName ?? span.name,
      arguments: contents.parts(span.input).find((part) => part.type === "tool_call")?.arguments,
      result: contents.parts(span.output).find((part) => part.type === "tool_result"),
    };
    const isSame =
      outer?.name === run.name && (!run.id || !outer.id || run.id === outer.id) && node.parent?.children.length === 1;
    enclosing.set(node, isSame ? outer : run);
    if (!outer || !isSame) runs.push(run);
    else {
      outer.arguments ??= run.arguments;
      outer.result ??= run.result;
      fillIn(outer.node.span, span, ["failed", "error", "errorType"]);
    }
  }
  return runs.sort((a, b) => byTime(a.node.span, b.node.span));
}

type Side = Run | CallEntry;
const argumentsOf = (side: Side): string => JSON.stringify(side.arguments) ?? "";

/** From the surest match to the weakest. An empty key matches nothing. */
const MATCHES: ((side: Side) => string)[] = [
  (side) => side.id && `${side.node.trace.id}${side.id}\0${side.name}\0${argumentsOf(side)}`,
  (side) => side.id && `${side.node.trace.id}${side.id}\0${side.name}`,
  (side) => `${side.node.trace.id}${side.name}\0${argumentsOf(side)}`,
  (side) => side.id && `${side.id}\0${side.name}`,
  (side) => side.id && side.node.trace.id + side.id,
  (side) => side.node.trace.id + side.name,
  (side) => `${side.name}\0${argumentsOf(side)}`,
];

export function pairRuns(calls: CallEntry[], runs: Run[]): { pairs: Map<CallEntry, Run>; unpaired: Run[] } {
  const pairs = new Map<CallEntry, Run>();
  let unpaired = runs;
  for (const keyOf of MATCHES) {
    if (!unpaired.length) break;
    const waiting = groupBy(calls.filter((call) => !pairs.has(call)).reverse(), keyOf);
    waiting.delete("");
    unpaired = unpaired.filter((run) => {
      const call = waiting.get(keyOf(run))?.pop();
      if (call) pairs.set(call, run);
      return !call;
    });
  }
  return { pairs, unpaired };
}

const ERROR_TEXT =
  /^\s*(?:\w*(?:error|exception)(?::|$)|error (?:executing|calling|invoking|running)\b|an error occurred\b)/i;

/** The words of a result that reports an error: plain text, `{ error }`, or MCP's list of content. */
function errorTextOf(value: Json | undefined): string {
  if (value === undefined || value === null) return "";
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(errorTextOf).join("\n");
  const inner = ["error", "message", "content", "text"].map((key) => objectOf(value)[key]).find(Boolean);
  return inner === undefined || inner === true ? JSON.stringify(value) : errorTextOf(inner);
}

/** With no span there is no status, and only the result can tell. */
export const readsAsError = (value: unknown): boolean =>
  typeof value === "string" ? ERROR_TEXT.test(value.slice(0, 200)) : Boolean(objectOf(value).error);

export function toolCallOf(
  call: CallEntry | undefined,
  run: Run | undefined,
): Omit<ToolCall, keyof Step | "lastUserText"> {
  const span = run?.node.span;
  const told = call?.result?.result;
  const failed = Boolean(span?.failed || call?.result?.isError || (!run && readsAsError(told)));
  const own = run?.result?.result;
  // What the model is told of a failure is the error, and no result.
  const isOnlyError = own === undefined || Object.keys(objectOf(own)).join() === "error";
  const result = failed && isOnlyError ? "" : own !== undefined ? own : told !== undefined ? told : "";
  return {
    name: run?.name ?? call?.name ?? "",
    callId: call?.id || run?.id || "",
    // The model's own arguments have names, where a decorator's may have only positions.
    arguments: scalarOf(call && call.arguments !== "" ? call.arguments : (run?.arguments ?? "")),
    result: scalarOf(result),
    failed,
    error: failed ? span?.error || errorTextOf(own ?? told) || span?.errorType || "" : "",
    durationMs: span ? span.endMs - span.startMs : 0,
  };
}
