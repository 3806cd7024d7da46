/** OpenInference, from Arize: its instrumentations for OpenAI, LangChain, LlamaIndex, CrewAI and others. */
import type { Json } from "../../schemas/records.js";
import { listOf, objectOf, stringOf } from "../json.js";
import { fieldsOf, type Value } from "../otlp/raw.js";
import { type Dialect, type Kind, purposeOf } from "./dialect.js";
import { unflatten } from "./flattened.js";
import { readLangChainMetadata } from "./langchain-metadata.js";

const KINDS = new Map<unknown, Kind>([
  ["LLM", "model"],
  ["TOOL", "tool"],
  ["RETRIEVER", "retrieval"],
  ["AGENT", "agent"],
]);

/** A call among the parts has its type in `message_content`, and its fields beside that. */
function toPart(item: Json): Json {
  const { message_content, tool_call } = objectOf(item);
  return tool_call ? { ...objectOf(tool_call), type: "tool_call" } : { type: "text", ...objectOf(message_content) };
}

function toMessage(item: Json): Json {
  const { contents, content, tool_calls, function_call_name, function_call_arguments_json, ...message } = objectOf(
    objectOf(item).message,
  );
  const parts = listOf(contents).map(toPart);
  const calls = listOf(tool_calls).map((call) => objectOf(call).tool_call ?? null);
  if (function_call_name && !calls.length)
    calls.push({ name: function_call_name, arguments: function_call_arguments_json ?? "" });
  return { role: "", ...message, content: parts.length ? parts : (content ?? null), tool_calls: calls };
}

const FAILED_RESULT = ['"is_error": true', '"is_error":true', '"status": "error"', '"status":"error"'];

/** The flattened messages do not say that a tool's result is an error. The request beside them does. */
function showsFailedResult(request: Value | undefined): boolean {
  const isText = typeof request === "string" || Buffer.isBuffer(request);
  return isText && FAILED_RESULT.some((flag) => request.includes(flag)) && Array.isArray(fieldsOf(request).messages);
}

export const openInference: Dialect = {
  name: "openinference",
  marks: /^(?:openinference\.span\.kind$|llm\.(?:model_name$|token_count\.|(?:in|out)put_messages\.))/,
  keys: {
    agent: ["agent.name"],
    provider: ["llm.provider", "llm.system"],
    requestModel: ["llm.request.model_name"],
    responseModel: ["llm.response.model_name", "llm.model_name", "embedding.model_name"],
    promptName: ["llm.prompt_template.name", "prompt.id"],
    promptVersion: ["llm.prompt_template.version"],
    finishReason: ["llm.finish_reason"],
    inputTokens: ["llm.token_count.prompt"],
    outputTokens: ["llm.token_count.completion"],
    cacheReadTokens: ["llm.token_count.prompt_details.cache_read"],
    cacheWriteTokens: ["llm.token_count.prompt_details.cache_write"],
    costUsd: ["llm.cost.total"],
    toolName: ["tool.name", "tool_call.function.name"],
    toolCallId: ["tool.id", "tool_call.id"],
    toolArguments: ["tool_call.function.arguments"],
    input: ["input.value"],
    output: ["output.value"],
  },
  content:
    /^(?:llm\.(?:(?:in|out)put_messages|prompts|choices|tools|invocation_parameters|function_call|prompt_template\.(?:template|variables))|retrieval\.documents|reranker\.|embedding\.embeddings)/,
  read({ name, attributes, cut }, facts) {
    const kind = stringOf(attributes.get("openinference.span.kind"))?.toUpperCase();
    // LlamaIndex gives every method of a model this kind, also the one that only builds the request.
    if (kind === "LLM" && name.includes("._prepare_")) facts.kind ??= "other";
    // The instrumentation of LangChain calls anything an agent that has the word in its name.
    if (kind === "AGENT" && facts.toolName) facts.kind ??= "tool";
    facts.purpose ??= purposeOf(kind);
    facts.kind ??= kind === undefined ? "model" : (KINDS.get(kind) ?? "other");
    const metadata = fieldsOf(attributes.get("metadata"));
    facts.sessionId ??= metadata.session_id ?? metadata.conversation_id ?? metadata.thread_id;
    facts.userId ??= metadata.user_id;
    readLangChainMetadata((key) => metadata[key], facts);
    if (facts.kind === "agent") facts.agent ??= attributes.get("graph.node.name");
    if (facts.kind === "retrieval") facts.documents ??= unflatten(attributes, "retrieval.documents");
    // LlamaIndex wraps a tool's result in a record of the whole call.
    const output = facts.kind === "tool" ? fieldsOf(facts.output) : {};
    if (output.tool_name && output.is_error === false) facts.toolResult ??= output.raw_output;
    if (facts.kind !== "model") return;
    const parameters = fieldsOf(attributes.get("llm.invocation_parameters"));
    facts.requestModel ??= parameters.model ?? parameters.model_name ?? metadata.ls_model_name;
    facts.provider ??= metadata.ls_provider;
    facts.toolDefinitions ??=
      unflatten(attributes, "llm.tools")?.map((item) => objectOf(objectOf(item).tool).json_schema ?? null) ??
      parameters.tools;
    // A long history overflows the SDK's limit of 128 attributes, but the request is still whole in `input.value`.
    const isRequestFuller = cut ? facts.input : showsFailedResult(facts.input);
    if (!isRequestFuller) facts.inputMessages ??= unflatten(attributes, "llm.input_messages")?.map(toMessage);
    if (!cut || !facts.output) facts.outputMessages ??= unflatten(attributes, "llm.output_messages")?.map(toMessage);
  },
};
