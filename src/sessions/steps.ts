/** Numbers the messages, model calls, tool calls and retrievals of a session in one order. */
import type { Session, Step } from "../schemas/session.js";
import type { Contents } from "./contents.js";
import type { CallEntry, Entry } from "./conversation.js";
import { pairRuns, toolCallOf } from "./tool-calls.js";
import { findRuns, type Run } from "./tool-runs.js";
import { byTime, type SpanNode } from "./tree.js";

export type Steps = Pick<Session, "messages" | "asides" | "modelCalls" | "toolCalls" | "retrievals">;

interface Setting {
  contents: Contents;
  /** For a step whose span and trace name none. */
  release: string;
  dateOf(ms: number): Date;
}

export function buildSteps(entries: Entry[], nodes: SpanNode[], { contents, release, dateOf }: Setting): Steps {
  const steps: Steps = { messages: [], asides: [], modelCalls: [], toolCalls: [], retrievals: [] };
  let seq = 0;
  let turn = 0;
  let lastUserText = "";
  const stepAt = ({ span, trace, agent, place: own }: SpanNode, atMs = span.startMs, place = own): Step => ({
    seq: seq++,
    turn,
    at: dateOf(atMs),
    traceId: span.traceId,
    spanId: span.spanId,
    release: span.release ?? trace.identity.release ?? release,
    thread: place?.thread ?? "main",
    agent,
    threadReason: place?.reason ?? "",
  });

  function addToolCall(step: Step, call: CallEntry | undefined, run: Run | undefined): void {
    steps.toolCalls.push(Object.assign(step, toolCallOf(call, run), { lastUserText }));
  }

  function addRetrieval(node: SpanNode): void {
    const documents = contents.shared(node.span.shared).flatMap((value) => value.documents ?? []);
    steps.retrievals.push({ ...stepAt(node), query: contents.text(node.span.input), documents });
  }

  function addModelCall(node: SpanNode): void {
    const { span } = node;
    const asksForTool = contents.parts(span.output).some((part) => part.type === "tool_call");
    steps.modelCalls.push(
      Object.assign(stepAt(node), {
        provider: span.provider ?? "",
        requestModel: span.requestModel ?? "",
        responseModel: span.responseModel ?? "",
        promptName: span.promptName ?? "",
        promptVersion: span.promptVersion ?? "",
        output: contents.text(span.output),
        // Gemini says "stop" after asking for a tool.
        finishReason: asksForTool && (span.finishReason ?? "stop") === "stop" ? "tool_call" : (span.finishReason ?? ""),
        inputTokens: span.inputTokens ?? 0,
        cachedTokens: span.cacheReadTokens ?? 0,
        uncachedTokens: Math.max(0, (span.inputTokens ?? 0) - (span.cacheReadTokens ?? Infinity)),
        outputTokens: span.outputTokens ?? 0,
        failed: span.failed ?? false,
        error: span.error ?? span.errorType ?? "",
        durationMs: span.endMs - span.startMs,
      }),
    );
  }

  function addMessage({ node, atMs, place = node.place, role, text }: Extract<Entry, { type: "text" }>): void {
    const isMain = (place?.thread ?? "main") === "main";
    if (isMain && role === "user") {
      turn++;
      lastUserText = text;
    }
    (isMain ? steps.messages : steps.asides).push(Object.assign(stepAt(node, atMs, place), { role, text }));
  }

  const calls = entries.filter((entry) => entry.type === "call");
  const { pairs, unpaired } = pairRuns(calls, findRuns(nodes, contents));
  // Steps that only a span tells of are placed by their time. The next one is last.
  const timed = [
    ...unpaired.map((run) => ({ span: run.node.span, add: () => addToolCall(stepAt(run.node), undefined, run) })),
    ...nodes
      .filter(({ span }) => span.kind === "retrieval")
      .map((node) => ({ span: node.span, add: () => addRetrieval(node) })),
  ].sort((a, b) => byTime(b.span, a.span));

  for (const entry of entries) {
    const run = entry.type === "call" ? pairs.get(entry) : undefined;
    const atMs = run?.node.span.startMs ?? entry.atMs;
    for (let next = timed.at(-1); next; next = timed.at(-1)) {
      if (next.span.startMs > atMs || (next.span.startMs === atMs && entry.type !== "model")) break;
      timed.pop()?.add();
    }
    if (entry.type === "model") addModelCall(entry.node);
    else if (entry.type === "call") {
      // A call is in the thread of the model call that asked for it.
      const node = run
        ? { ...run.node, place: entry.node.place, agent: entry.node.agent || run.node.agent }
        : entry.node;
      addToolCall(stepAt(node, atMs), entry, run);
    } else addMessage(entry);
  }
  for (const { add } of timed.reverse()) add();
  return steps;
}
