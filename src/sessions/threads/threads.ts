/**
 * Decides each call's thread. The first of these steps that has an answer wins.
 *
 * 1. Marks: the attribute `signals.thread`, the patterns in the settings, and the framework's own markers.
 * 2. The tree: a call below a tool is a sub-agent's.
 * 3. Waiting: so is one that runs between a request for a tool and its result, on the tool's task.
 * 4. Anchors: a call is surely main if it uses tools, if its answer is resent as history, or if the request around it
 *    returned its answer. So are the other calls with its system prompt.
 * 5. The rest are judged against the anchors near them, and with no anchor against each other.
 *
 * A call that no step decides stays in the main thread, since hiding a real answer is worse than showing a stray one.
 */
import type { Config } from "../../schemas/config/index.js";
import type { Contents } from "../contents.js";
import { byCallOrder, type Exchange, lendContent } from "../exchanges.js";
import { groupBy, type Place, type SpanNode, threadOf } from "../tree.js";
import { findAnchors, findReturned, markWorkers } from "./anchors.js";
import { Call, linkCalls, requestOf } from "./calls.js";
import { markDelegated } from "./delegation.js";
import { applyMarks } from "./marks.js";
import { markSideCalls } from "./side-calls.js";
import { plainWords, quotes } from "./wording.js";

/** Where all calls are below tools, as in a tool's own server, they are the conversation. */
function markInsideTools(nodes: SpanNode[], exchanges: Exchange[]): void {
  if (exchanges.length && !exchanges.some(({ node }) => !node.tool && threadOf(node) === "main")) return;
  for (const node of nodes) {
    const tool = node.tool?.span;
    if (tool) node.place ??= { thread: "agent", reason: `It ran inside the tool ${tool.toolName ?? tool.name}.` };
  }
}

function markByShape(nodes: SpanNode[], exchanges: Exchange[], contents: Contents): void {
  const undecided = exchanges.filter(({ node }) => threadOf(node) === "main");
  if (undecided.length < 2) return;
  const all = undecided.map((exchange, index) => new Call(exchange, index, contents));
  linkCalls(all, nodes);
  if (all.some(({ voice }) => voice !== all[0]?.voice)) markDelegated(all, nodes, contents);
  const calls = all.filter(({ node }) => threadOf(node) === "main");
  const returned = findReturned(calls, contents);
  const anchors = findAnchors(calls, returned);
  markWorkers(anchors, returned);
  markSideCalls({ calls, anchors, returned });
}

/** The tools and retrievals of an agent go with its calls, if none of those is in the main thread. */
function spreadToAgents(nodes: SpanNode[], exchanges: Exchange[]): void {
  const below = new Map<SpanNode | undefined, Place | "main">();
  for (const { node } of exchanges) below.set(node, node.place && threadOf(node) !== "main" ? node.place : "main");
  for (const node of nodes.toReversed()) {
    const found = below.get(node);
    if (found && node.span.kind !== "tool" && below.get(node.parent) !== "main") below.set(node.parent, found);
  }
  const aside = new Map<SpanNode | undefined, Place>();
  for (const node of nodes) {
    const found = node.span.kind === "agent" ? below.get(node) : aside.get(node.parent);
    if (!found || found === "main") continue;
    aside.set(node, found);
    if (node.span.kind === "tool" || node.span.kind === "retrieval") node.place ??= found;
  }
}

/** When a guardrail stops a request, only the span around it holds the user's message and the refusal. */
function stoppedRequests(exchanges: Exchange[], contents: Contents): Exchange[] {
  const main = exchanges.filter(({ node }) => threadOf(node) === "main");
  const answered = new Set(main.map(({ node }) => node.trace));
  const unanswered = exchanges.filter(({ node }) => node.request && !node.tool && !answered.has(node.trace));
  return [...groupBy(unanswered, ({ node }) => node.trace.id + node.request?.span.spanId).values()].flatMap((calls) => {
    const node = calls[0]?.node.request;
    if (!node || threadOf(node) !== "main") return [];
    const { question, answer } = requestOf(node, contents);
    const words = plainWords(answer);
    const isTheirs = calls.some(({ node: { span, place } }) => {
      const given = contents.text(span.output);
      return place?.thread !== "side" || (given ? quotes(words, given) : !answer);
    });
    const isMarked = calls.some((call) => call.node.parent?.place);
    return question && !isTheirs && (answer || isMarked)
      ? [{ node, isModelCall: false, answeredMs: node.span.endMs }]
      : [];
  });
}

/** Sets the place of each node that is not in the main thread. Gives the exchanges, in order. */
export function placeInThreads(
  nodes: SpanNode[],
  exchanges: Exchange[],
  contents: Contents,
  threads: Config["threads"],
): Exchange[] {
  applyMarks(nodes, threads);
  markInsideTools(nodes, exchanges);
  markByShape(nodes, exchanges, contents);
  lendContent(nodes, exchanges, { areThreadsKnown: true });
  if (exchanges.every(({ node }) => threadOf(node) === "main")) return exchanges;
  spreadToAgents(nodes, exchanges);
  return [...exchanges, ...stoppedRequests(exchanges, contents)].sort(byCallOrder);
}
