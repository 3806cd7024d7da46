/** Turns a list of messages into the spans that an agent would have sent: a trace for each user message. */
import { textOf } from "../../collector/json.js";
import type { Json, Message, Part } from "../../schemas/records.js";
import { textOfParts } from "../../sessions/contents.js";
import { readsAsError } from "../../sessions/tool-calls.js";
import { type Attributes, digestOf, type Span } from "../otlp.js";

type Call = Extract<Part, { type: "tool_call" }>;
type Result = Extract<Part, { type: "tool_result" }>;

export type SavedMessage = Message & { finishReason?: string | undefined };

export interface Transcript {
  id: string;
  messages: SavedMessage[];
  /** For each turn's outermost span. */
  identity: Attributes;
  /** For the first model call. */
  tools: Json | undefined;
  model: string | undefined;
}

const said = (role: string, text: string, calls: Call[] = []): Json => ({
  role,
  parts: [{ type: "text", content: text }, ...calls],
});

/**
 * Steps are a millisecond apart, from 0. No call resends the history, so the spans grow only as the transcript does. A
 * trace's id comes from all that was said before it, so a longer copy of the transcript adds only its new turns.
 */
export function spansOfTranscript({ id, messages, identity, tools, model }: Transcript): Span[] {
  const spans: Span[] = [];
  let root: Span | undefined;
  let history = id;
  let unsent: Json[] = [];
  let waiting: Call[] = [];
  let hasCalled = false;

  function add(name: string, attributes: Attributes, error?: string): Span {
    const trace = root?.trace ?? digestOf(history).slice(0, 32);
    const startMs = spans.length;
    const span = {
      trace,
      id: `${trace} ${startMs}`,
      parent: root?.id,
      name,
      startMs,
      endMs: startMs + 0.5,
      attributes,
      error,
    };
    if (root) root.endMs = span.endMs;
    spans.push(span);
    return span;
  }

  function openTurn(): void {
    root ??= add("turn", { ...identity, "gen_ai.operation.name": "invoke_agent", "signals.thread": "main" });
  }

  /** A message that no model call took is on the turn's own span. */
  function closeTurn(): void {
    if (root && root === spans.at(-1) && unsent.length) root.attributes["gen_ai.input.messages"] = unsent.splice(0);
    root = undefined;
  }

  function addResult({ id: callId, name, result, isError }: Result): void {
    const place = waiting.findIndex((call) => (callId ? call.id === callId : !name || call.name === name));
    const [call] = waiting.splice(Math.max(0, place), place < 0 && callId && waiting[0]?.id ? 0 : 1);
    const attributes = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": call?.name || name || "unknown",
      "gen_ai.tool.call.id": call?.id,
      "gen_ai.tool.call.arguments": call?.arguments,
      "gen_ai.tool.call.result": result,
    };
    openTurn();
    add("execute_tool", attributes, isError || readsAsError(result) ? textOf(result) : undefined);
  }

  function addAnswer(text: string, calls: Call[], finishReason: string | undefined): void {
    openTurn();
    add("chat", {
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": model,
      "gen_ai.tool.definitions": hasCalled ? undefined : tools,
      "gen_ai.input.messages": unsent.length ? unsent : undefined,
      "gen_ai.output.messages": [said("assistant", text, calls)],
      "gen_ai.response.finish_reason": finishReason ?? (calls.length ? "tool_call" : "stop"),
    });
    [unsent, waiting, hasCalled] = [[], [...waiting, ...calls], true];
  }

  for (const { role, parts, finishReason } of messages) {
    const text = textOfParts(parts);
    const results = parts.filter((part) => part.type === "tool_result");
    const calls = parts.filter((part) => part.type === "tool_call");
    history = digestOf(JSON.stringify([history, role, text]));
    const isThought = parts.length > 0 && parts.every((part) => part.type === "reasoning");
    if (role === "assistant" && !isThought) addAnswer(text, calls, finishReason);
    for (const result of results) addResult(result);
    if (role === "assistant" || role === "tool" || !text) continue;
    if (role === "user") {
      closeTurn();
      openTurn();
      waiting = [];
    }
    unsent.push(said(role, text));
  }
  closeTurn();
  return spans;
}
