/** Mastra's OpenTelemetry exporter. */
import type { Json } from "../../schemas/records.js";
import { listOf, objectOf, stringOf, textOf } from "../json.js";
import { structured } from "../otlp/raw.js";
import type { Dialect, Kind } from "./dialect.js";

const KINDS = new Map<unknown, Kind>([
  ["agent_run", "agent"],
  ["workflow_run", "agent"],
  ["tool_call", "tool"],
  ["mcp_tool_call", "tool"],
]);

/** A model call's input has these in place of tool traffic. */
const PLACEHOLDER = /\[tool(?:-result)?: [^\]\n]{0,200}\]/g;

function withoutPlaceholders(item: Json): Json[] {
  const message = objectOf(item);
  if (!Array.isArray(message.parts) || message.role === "user") return [item];
  const parts = message.parts.map(objectOf).flatMap((part) => {
    const text = textOf(part.content);
    const content = text.replace(PLACEHOLDER, "");
    if (part.type !== "text" || content === text) return [part];
    return content.trim() ? [{ ...part, content: content.trim() }] : [];
  });
  return parts.length ? [{ ...message, parts }] : [];
}

export const mastra: Dialect = {
  name: "mastra",
  marks: /^mastra\./,
  keys: {
    sessionId: ["mastra.metadata.sessionId", "mastra.metadata.threadId"],
    userId: ["mastra.metadata.userId", "mastra.metadata.resourceId"],
    environment: ["mastra.metadata.environment"],
  },
  content: /^mastra\.(?:\w+\.(?:input|output)|metadata\.(?:headers|body))$/,
  read({ attributes }, facts) {
    const type = stringOf(attributes.get("mastra.span.type"));
    facts.kind ??= KINDS.get(type);
    if (type === "processor_run") facts.purpose = "guardrail";
    if (type?.startsWith("scorer_")) facts.purpose = "evaluation";
    // The model's answer is recorded on the step around the call.
    if (type === "model_step") facts.wrapsCalls = true;
    else facts.input ??= attributes.get(`mastra.${type}.input`);
    facts.output ??= attributes.get(`mastra.${type}.output`);
    const messages = listOf(structured(facts.inputMessages));
    if (messages.length) facts.inputMessages = messages.flatMap(withoutPlaceholders);
  },
};
