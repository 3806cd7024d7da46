/** The Langfuse SDKs from version 3, which are built on OpenTelemetry. */
import type { Json } from "../../schemas/records.js";
import { isObject, type JsonObject, numberOf, objectOf, stringOf } from "../json.js";
import { fieldsOf, structured } from "../otlp/raw.js";
import { type Dialect, type Facts, type Kind, purposeOf } from "./dialect.js";
import { readLangChainMetadata } from "./langchain-metadata.js";

const KINDS = new Map<unknown, Kind>([
  ["generation", "model"],
  ["tool", "tool"],
  ["retriever", "retrieval"],
  ["agent", "agent"],
  ["embedding", "other"],
]);

function sumOf(usage: JsonObject, keys: RegExp): number | undefined {
  const counts = Object.entries(usage).flatMap(([key, value]) => (keys.test(key) ? (numberOf(value) ?? []) : []));
  return counts.length ? counts.reduce((sum, count) => sum + count) : undefined;
}

/** Langfuse's own buckets do not overlap: `input` leaves out `input_cached_tokens`. OpenAI's names are totals. */
function readUsage(usage: JsonObject, facts: Facts): void {
  const input = usage.input ?? usage.input_tokens;
  const output = usage.output ?? usage.output_tokens;
  const areTotals = (numberOf(input) ?? 0) + (numberOf(output) ?? 0) === (usage.total ?? usage.total_tokens);
  facts.inputTokens ??= usage.prompt_tokens ?? usage.promptTokens ?? (areTotals ? input : sumOf(usage, /input/));
  facts.outputTokens ??=
    usage.completion_tokens ?? usage.completionTokens ?? (areTotals ? output : sumOf(usage, /output/));
  facts.cacheReadTokens ??= sumOf(usage, /cached|cache_read/) ?? objectOf(usage.prompt_tokens_details).cached_tokens;
  facts.cacheWriteTokens ??= sumOf(usage, /cache_(?:creation|write)/);
}

/** The LangChain handler appends each tool's definition to the input as a message. */
function isToolDefinition(item: Json): boolean {
  const { role, content, tool_call_id } = objectOf(item);
  return role === "tool" && tool_call_id === undefined && isObject(objectOf(content).function);
}

export const langfuse: Dialect = {
  name: "langfuse",
  marks: /^langfuse\./,
  keys: {
    sessionId: ["langfuse.session.id", "langfuse.trace.metadata.langfuse_session_id"],
    userId: ["langfuse.user.id", "langfuse.trace.metadata.langfuse_user_id"],
    environment: ["langfuse.environment"],
    release: ["langfuse.release"],
    responseModel: ["langfuse.observation.model.name"],
    promptName: ["langfuse.observation.prompt.name", "langfuse.prompt.name"],
    promptVersion: ["langfuse.observation.prompt.version", "langfuse.prompt.version"],
    errorMessage: ["langfuse.observation.status_message"],
    input: ["langfuse.observation.input", "langfuse.trace.input"],
    output: ["langfuse.observation.output", "langfuse.trace.output"],
  },
  read({ name, attributes }, facts) {
    const type = stringOf(attributes.get("langfuse.observation.type"))?.toLowerCase();
    facts.kind ??= KINDS.get(type);
    facts.purpose ??= purposeOf(type);
    const metadata = (key: string) => attributes.get(`langfuse.observation.metadata.${key}`);
    readLangChainMetadata(metadata, facts);
    if (type === "agent" && !metadata("langgraph_node")) facts.agent ??= name;
    if (stringOf(attributes.get("langfuse.observation.level"))?.toUpperCase() === "ERROR") facts.failed = true;
    readUsage(fieldsOf(attributes.get("langfuse.observation.usage_details")), facts);
    const cost = fieldsOf(attributes.get("langfuse.observation.cost_details"));
    facts.costUsd ??= cost.total ?? sumOf(cost, /./);
    if (facts.kind !== "model" || facts.inputMessages) return;
    const request = structured(facts.input);
    if (!Array.isArray(request)) {
      facts.toolDefinitions ??= objectOf(request).tools;
      if (isObject(request)) facts.inputMessages = request;
    } else if (request.some(isToolDefinition)) {
      facts.toolDefinitions ??= request.filter(isToolDefinition).map((item) => objectOf(item).content ?? null);
      facts.inputMessages = request.filter((item) => !isToolDefinition(item));
    }
  },
};
