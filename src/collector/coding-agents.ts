/**
 * Claude Code, Codex and Gemini CLI export events as log records, and no spans. Each event that is a step becomes a span
 * in the GenAI conventions.
 *
 * A prompt or an answer has a trace of its own, since a trace with model calls takes its words from those alone. The
 * calls share a trace for each prompt, or for each hour where the events do not name their prompt.
 */
import { hash } from "node:crypto";
import type { Json } from "../schemas/records.js";
import { floorTo, HOUR_MS } from "../schemas/time.js";
import { listOf, numberOf, objectOf, parsed, stringOf, textOf } from "./json.js";
import { plain, type RawLog, type RawSpan } from "./otlp/raw.js";

/** The first of these attributes that the event has. */
type Get = (...keys: string[]) => Json | undefined;

interface Step {
  attributes: Record<string, Json | undefined>;
  error?: string | undefined;
  isWords?: boolean;
  /** The event leaves out what the model said, so the session is partial and no rule takes it for an empty answer. */
  cut?: boolean;
}

const HIDDEN = /^[<[]REDACTED[>\]]$/;
/** The other attributes are kept for cohorts and for consent. */
const CONTENT =
  /^(?:prompt|response|output|arguments|function_args|tool_(?:input|parameters)|(?:request|response)_text|error.*|event\..*)$/;
const isFalse = (value: Json | undefined): boolean => String(value).toLowerCase() === "false";
const sumOf = (get: Get, ...keys: string[]): number => keys.reduce((sum, key) => sum + (numberOf(get(key)) ?? 0), 0);

function words(role: "user" | "assistant", text: string): Step {
  const key = role === "user" ? "gen_ai.input.messages" : "gen_ai.output.messages";
  const attributes = {
    "gen_ai.operation.name": "invoke_agent",
    [key]: [{ role, parts: [{ type: "text", content: text }] }],
  };
  return { attributes, isWords: true };
}

function prompt(get: Get): Step {
  const text = textOf(get("prompt"));
  return words("user", text && !HIDDEN.test(text) ? text : `[a prompt of ${sumOf(get, "prompt_length")} characters]`);
}

function answer(get: Get): Step | undefined {
  const text = textOf(get("response"));
  return text && !HIDDEN.test(text) ? words("assistant", text) : undefined;
}

function call(get: Get, provider: string, attributes: Step["attributes"] = {}): Step {
  const model = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": provider,
    "gen_ai.request.model": get("model"),
  };
  return { attributes: { ...model, ...attributes }, cut: !attributes["gen_ai.output.messages"] };
}

function failedCall(get: Get, provider: string): Step {
  const error = textOf(get("error", "error.message", "error_type", "status_code", "http.response.status_code"));
  return { ...call(get, provider), error };
}

function toolCall(get: Get): Step {
  const attributes = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": get("tool_name", "function_name", "name"),
    "gen_ai.tool.call.id": get("tool_use_id", "call_id"),
    "gen_ai.tool.call.arguments": get("tool_input", "tool_parameters", "arguments", "function_args"),
    "gen_ai.tool.call.result": get("output"),
  };
  const error = textOf(get("error", "error.message", "output", "error_type"));
  return { attributes, error: isFalse(get("success")) ? error : undefined };
}

const usage = (input: number, output: number, cached: number): Step["attributes"] => ({
  "gen_ai.usage.input_tokens": input,
  "gen_ai.usage.output_tokens": output,
  "gen_ai.usage.cache_read.input_tokens": cached,
});

function claudeCall(get: Get): Step {
  const input = sumOf(get, "input_tokens", "cache_read_tokens", "cache_creation_tokens");
  return call(get, "anthropic", {
    ...usage(input, sumOf(get, "output_tokens"), sumOf(get, "cache_read_tokens")),
    "gen_ai.usage.cache_write.input_tokens": get("cache_creation_tokens"),
    "gen_ai.usage.cost": get("cost_usd"),
  });
}

/** Codex logs each HTTP attempt, and each event of the stream. Only the one that completes a response has its tokens. */
function codexCall(get: Get): Step | undefined {
  if (get("error.message") || sumOf(get, "http.response.status_code") >= 400) return failedCall(get, "openai");
  if (get("input_token_count") === undefined) return undefined;
  const tokens = usage(
    sumOf(get, "input_token_count"),
    sumOf(get, "output_token_count"),
    sumOf(get, "cached_token_count"),
  );
  return call(get, "openai", tokens);
}

/** Its response is the text, or the JSON of the chunks that it came in. */
function geminiText(response: Json): string {
  if (typeof response === "string") return response;
  const parts = [response]
    .flat()
    .flatMap((chunk) => listOf(objectOf(objectOf(listOf(objectOf(chunk).candidates)[0]).content).parts));
  return parts.map((part) => (objectOf(part).thought ? "" : textOf(objectOf(part).text))).join("");
}

function geminiCall(get: Get): Step {
  const text = geminiText(parsed(get("response_text") ?? ""));
  const output = sumOf(get, "output_token_count", "thoughts_token_count");
  return call(get, "gcp.gemini", {
    ...usage(sumOf(get, "input_token_count"), output, sumOf(get, "cached_content_token_count")),
    "gen_ai.output.messages": text ? [{ role: "assistant", content: text }] : undefined,
    "gen_ai.response.finish_reasons": get("finish_reasons"),
  });
}

const STEPS = new Map<string, (get: Get) => Step | undefined>([
  ["claude_code.user_prompt", prompt],
  ["claude_code.assistant_response", answer],
  ["claude_code.api_request", claudeCall],
  ["claude_code.api_error", (get) => failedCall(get, "anthropic")],
  ["claude_code.tool_result", toolCall],
  ["codex.user_prompt", prompt],
  ["codex.api_request", codexCall],
  ["codex.sse_event", codexCall],
  ["codex.tool_result", toolCall],
  ["gemini_cli.user_prompt", prompt],
  ["gemini_cli.api_response", geminiCall],
  ["gemini_cli.api_error", (get) => failedCall(get, "gcp.gemini")],
  ["gemini_cli.tool_call", toolCall],
]);

/** Claude Code says which of its parts made a request, and Gemini CLI in what role. */
function threadOf(source: string): string {
  if (/^(?:agent|subagent)/.test(source)) return "agent";
  return /^utility|compact|title|summar|suggest|classif|topic|memor/.test(source) ? "side" : "main";
}

const hexOf = (parts: unknown[], length: number): string => hash("sha256", JSON.stringify(parts)).slice(0, length);

/** Undefined for any other record, and for an event that is no step or names no session. */
export function spanOfAgentEvent(log: RawLog): RawSpan | undefined {
  const event = stringOf(log.attributes.get("event.name")) ?? log.name;
  // Claude Code leaves its prefix out of the attribute.
  const read = STEPS.get(event) ?? STEPS.get(`claude_code.${event}`);
  if (!read) return undefined;
  const get: Get = (...keys) =>
    keys
      .map((key) => plain(log.attributes.get(key) ?? log.resource.get(key)))
      .find((value) => value !== null && value !== "");
  const session = get("session.id", "conversation.id");
  const step = session ? read(get) : undefined;
  if (!step) return undefined;
  const endMs = log.timeMs || Date.parse(textOf(get("event.timestamp"))) || 0;
  const spanId = hexOf([session, event, endMs, [...log.attributes].map(([key, value]) => [key, plain(value)])], 16);
  const group = step.isWords ? spanId : (get("prompt.id", "prompt_id") ?? floorTo(endMs, HOUR_MS));
  const attributes = Object.entries({
    ...step.attributes,
    "session.id": session,
    "user.id": get("user.account_uuid", "user.account_id", "user.id", "user.email", "installation.id"),
    "service.version": get("service.version", "app.version"),
    "signals.thread": threadOf(textOf(get("query_source", "role"))),
  });
  return {
    resource: log.resource,
    traceId: hexOf([session, group], 32),
    spanId,
    parentSpanId: "",
    name: event,
    startMs: Math.max(0, endMs - (step.isWords ? 0 : sumOf(get, "duration_ms"))),
    endMs,
    attributes: new Map(
      [...log.attributes]
        .filter(([key]) => !CONTENT.test(key))
        .concat(attributes.map(([key, value]) => [key, value ?? null])),
    ),
    events: [],
    hasErrorStatus: step.error !== undefined,
    statusMessage: step.error ?? "",
    cut: log.cut || step.cut === true,
  };
}
