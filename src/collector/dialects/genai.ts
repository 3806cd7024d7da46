/** OpenTelemetry's GenAI conventions, current and older, and the general ones for identity and errors. */
import { stringOf } from "../json.js";
import type { Dialect, Kind } from "./dialect.js";
import { unflatten } from "./flattened.js";

const KINDS = new Map<unknown, Kind>([
  ["chat", "model"],
  ["generate_content", "model"],
  ["text_completion", "model"],
  ["completion", "model"],
  ["acompletion", "model"],
  ["responses", "model"],
  ["execute_tool", "tool"],
  ["retrieval", "retrieval"],
  ["invoke_agent", "agent"],
  ["invoke_workflow", "agent"],
  ["embeddings", "other"],
  ["create_agent", "other"],
]);

export const genAi: Dialect = {
  name: "gen_ai",
  marks: /^(?:gen_ai|mcp)\./,
  keys: {
    sessionId: ["session.id", "gen_ai.conversation.id", "gen_ai.session.id"],
    userId: ["user.id", "enduser.id", "gen_ai.user.id", "enduser.pseudo.id", "user.hash"],
    service: ["service.name"],
    environment: ["deployment.environment.name", "deployment.environment"],
    release: ["service.version"],
    agent: ["gen_ai.agent.name"],
    thread: ["signals.thread"],
    provider: ["gen_ai.provider.name", "gen_ai.system"],
    requestModel: ["gen_ai.request.model"],
    responseModel: ["gen_ai.response.model"],
    responseId: ["gen_ai.response.id"],
    promptName: ["gen_ai.prompt.name"],
    promptVersion: ["gen_ai.prompt.version"],
    finishReason: ["gen_ai.response.finish_reasons", "gen_ai.response.finish_reason", "anthropic.message.stop_reason"],
    inputTokens: ["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"],
    outputTokens: ["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"],
    cacheReadTokens: ["gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"],
    cacheWriteTokens: [
      "gen_ai.usage.cache_write.input_tokens",
      "gen_ai.usage.cache_creation.input_tokens",
      "gen_ai.usage.cache_creation_input_tokens",
      "gen_ai.usage.cache_write_input_tokens",
    ],
    costUsd: ["gen_ai.usage.cost", "gen_ai.cost.total_cost"],
    system: ["gen_ai.system_instructions"],
    inputMessages: ["gen_ai.input.messages", "gen_ai.prompt"],
    outputMessages: ["gen_ai.output.messages", "gen_ai.completion"],
    toolDefinitions: ["gen_ai.tool.definitions"],
    toolName: ["gen_ai.tool.name"],
    toolCallId: ["gen_ai.tool.call.id"],
    toolArguments: ["gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "gen_ai.tool.input"],
    toolResult: ["gen_ai.tool.call.result", "gen_ai.tool.result", "gen_ai.tool.output"],
    query: ["gen_ai.retrieval.query.text"],
    documents: ["gen_ai.retrieval.documents"],
    errorType: ["error.type"],
    errorMessage: ["error.message"],
  },
  content: /^gen_ai\.(?:(?:prompt|completion)\.\d|task\.(?:input|output)$)/,
  read({ name, attributes, parentSpanId }, facts) {
    const operation = stringOf(attributes.get("gen_ai.operation.name"))?.toLowerCase();
    // Building an agent at start-up would count as a session of its own.
    if (operation === "create_agent" && !parentSpanId && !facts.sessionId) facts.isNoise = true;
    facts.kind ??= attributes.get("mcp.method.name") === "tools/call" ? "tool" : KINDS.get(operation);
    if (operation?.includes("guardrail")) facts.purpose = "guardrail";
    // The operation is younger than the conventions, and libraries make up their own.
    if (operation === undefined && facts.toolName) facts.kind ??= "tool";
    if (facts.kind === "tool") return;
    facts.inputMessages ??= unflatten(attributes, "gen_ai.prompt");
    facts.outputMessages ??= unflatten(attributes, "gen_ai.completion");
    const hasModel = facts.requestModel ?? facts.responseModel;
    const isCall = hasModel && (operation === undefined || facts.outputMessages || facts.outputTokens);
    if (isCall && !/embed|rerank/i.test(operation ?? name)) facts.kind ??= "model";
  },
};
