/** The Vercel AI SDK. From version 7 it follows the GenAI conventions, and only its identity keys are needed. */
import { stringOf } from "../json.js";
import { fieldsOf, plain } from "../otlp/raw.js";
import { type Dialect, type Kind, metadataKeys } from "./dialect.js";

function kindOf(operation: string): Kind {
  if (operation === "ai.toolCall") return "tool";
  if (/\.do(?:Generate|Stream)$/.test(operation)) return "model";
  return /^ai\.(?:generate|stream)(?:Text|Object)$/.test(operation) ? "agent" : "other";
}

export const vercelAi: Dialect = {
  name: "vercel-ai",
  marks: /^ai\./,
  keys: {
    ...metadataKeys("ai.telemetry.metadata.", "ai.settings.context.", "ai.settings.runtimeContext."),
    agent: ["ai.telemetry.functionId"],
    provider: ["ai.model.provider"],
    requestModel: ["ai.model.id"],
    responseModel: ["ai.response.model"],
    promptName: ["ai.telemetry.metadata.promptName"],
    promptVersion: ["ai.telemetry.metadata.promptVersion"],
    finishReason: ["ai.response.finishReason", "ai.finishReason"],
    inputTokens: ["ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"],
    outputTokens: ["ai.usage.outputTokens", "ai.usage.completionTokens"],
    cacheReadTokens: ["ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"],
    cacheWriteTokens: ["ai.usage.inputTokenDetails.cacheWriteTokens"],
    inputMessages: ["ai.prompt.messages", "ai.prompt"],
    toolDefinitions: ["ai.prompt.tools"],
    toolName: ["ai.toolCall.name"],
    toolCallId: ["ai.toolCall.id"],
    toolArguments: ["ai.toolCall.args", "ai.toolCall.input"],
    toolResult: ["ai.toolCall.result", "ai.toolCall.output"],
  },
  content:
    /^ai\.(?:(?:response|result)\.(?:text|object|toolCalls|reasoning)|values?|embeddings?|documents|schema|request\.headers\..*)$/,
  read({ name, attributes }, facts) {
    const operation = stringOf(attributes.get("ai.operationId")) ?? name;
    if (operation.startsWith("ai.")) facts.kind ??= kindOf(operation);
    const answer = (key: string) => plain(attributes.get(`ai.response.${key}`) ?? attributes.get(`ai.result.${key}`));
    const content = answer("text") || answer("object");
    const toolCalls = answer("toolCalls");
    if (content || toolCalls) facts.outputMessages ??= { role: "assistant", content, toolCalls };
    const prompt = fieldsOf(attributes.get("ai.telemetry.metadata.langfusePrompt"));
    facts.promptName ??= prompt.name;
    facts.promptVersion ??= prompt.version;
  },
};
