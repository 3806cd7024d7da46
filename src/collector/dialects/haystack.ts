/** Haystack's own tracing, of agents and of pipelines. Content needs HAYSTACK_CONTENT_TRACING_ENABLED. */
import { listOf, objectOf, stringOf } from "../json.js";
import { fieldsOf, structured } from "../otlp/raw.js";
import type { Dialect, Facts, Kind } from "./dialect.js";

const KINDS = new Map<unknown, Kind>([
  ["haystack.agent.run", "agent"],
  ["haystack.agent.step.llm", "model"],
  ["haystack.agent.step.tool", "tool"],
]);

function kindOfComponent(type: string): Kind {
  if (type.endsWith("Generator")) return "model";
  return type.endsWith("Retriever") ? "retrieval" : "other";
}

function readCall(facts: Facts): void {
  const request = fieldsOf(facts.input);
  const response = fieldsOf(facts.output);
  // A chat generator keeps these with its reply, and a text generator beside it.
  const meta = objectOf(objectOf(listOf(response.replies)[0]).meta ?? listOf(response.meta)[0]);
  const usage = objectOf(meta.usage);
  facts.inputMessages ??= request.messages;
  facts.system ??= request.system_prompt;
  facts.toolDefinitions ??= listOf(request.tools).map((tool) => objectOf(tool).data ?? tool);
  facts.responseModel ??= meta.model;
  facts.finishReason ??= meta.finish_reason;
  facts.inputTokens ??= usage.prompt_tokens ?? usage.input_tokens;
  facts.outputTokens ??= usage.completion_tokens ?? usage.output_tokens;
  facts.cacheReadTokens ??= objectOf(usage.prompt_tokens_details).cached_tokens;
}

const under = (field: string): string[] =>
  ["agent", "agent.step.llm", "agent.step.tool", "component"].map((prefix) => `haystack.${prefix}.${field}`);

export const haystack: Dialect = {
  name: "haystack",
  marks: /^haystack\./,
  keys: { toolName: ["haystack.tool.name"], input: under("input"), output: under("output") },
  content: /^haystack\.(?:pipeline\.(?:input|output)_data|agent\.(?:tools|state_schema)|component\.\w+_spec)$/,
  read({ name, attributes }, facts) {
    facts.kind ??= KINDS.get(name) ?? kindOfComponent(stringOf(attributes.get("haystack.component.type")) ?? "");
    if (name.endsWith("pipeline.run")) facts.purpose = "workflow";
    if (String(attributes.get("haystack.tool.error")) === "true") facts.failed = true;
    if (facts.kind === "model") readCall(facts);
    const tools = listOf(structured(attributes.get("haystack.agent.tools")));
    if (tools.length) facts.toolDefinitions ??= tools.map((tool) => objectOf(tool).data ?? tool);
  },
};
