/** Joins tool spans to the calls in the messages. Call ids repeat within real sessions, so they are not keys. */
import { unwrapResult } from "../collector/content/wrapped-results.js";
import { objectOf } from "../collector/json.js";
import type { Json } from "../schemas/records.js";
import type { Step, ToolCall } from "../schemas/session.js";
import { scalarOf } from "./contents.js";
import type { CallEntry } from "./conversation.js";
import type { Result } from "./items.js";
import { absorb, isSameTool, mayBeOneCall, type Run } from "./tool-runs.js";
import { groupBy } from "./tree.js";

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
  return { pairs, unpaired: unpaired.length ? pairLoosely(calls, pairs, unpaired) : [] };
}

/** A run is looked for among this many calls that came before it. */
const RECENT_CALLS = 64;

/** For a span that names its tool in another way than the model did, or that is a second layer beside the first. */
function pairLoosely(calls: CallEntry[], pairs: Map<CallEntry, Run>, runs: Run[]): Run[] {
  const layered = new Set<Run>();
  let end = 0;
  return runs.filter((run) => {
    const { span, trace } = run.node;
    while ((calls[end]?.node.span.startMs ?? Number.POSITIVE_INFINITY) <= span.startMs) end++;
    const recent = calls.slice(Math.max(0, end - RECENT_CALLS), end).filter(({ node }) => node.trace === trace);
    const call = recent.findLast((one) => !pairs.has(one) && (run.isHandOff || isSameTool(one.name, run.name)));
    if (call) {
      pairs.set(call, { ...run, name: call.name });
      return false;
    }
    const outer = recent
      .flatMap((one) => pairs.get(one) ?? [])
      .findLast((other) => {
        const { startMs, endMs, name } = other.node.span;
        const isAround = startMs <= span.startMs && endMs >= span.endMs;
        return (
          isAround &&
          name !== span.name &&
          run.node.tool !== other.node &&
          !layered.has(other) &&
          mayBeOneCall(other, run)
        );
      });
    if (outer) absorb(outer, run);
    if (outer) layered.add(outer);
    return !outer;
  });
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

/** The collector unwraps results too, but stored ones may be from before it knew a wrapper. */
const unwrapped = (result: Result | undefined): Json | undefined => result && unwrapResult(result.result).result;

export function toolCallOf(
  call: CallEntry | undefined,
  run: Run | undefined,
): Omit<ToolCall, keyof Step | "lastUserText"> {
  const span = run?.node.span;
  const told = unwrapped(call?.result);
  const failed = Boolean(span?.failed || call?.result?.isError || (!run && readsAsError(told)));
  const own = unwrapped(run?.result);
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
