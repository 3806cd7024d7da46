/** MLflow Tracing's OTLP export, in which every attribute is JSON text. */
import { listOf, objectOf, stringOf } from "../json.js";
import { fieldsOf, structured } from "../otlp/raw.js";
import { type Dialect, type Kind, purposeOf } from "./dialect.js";

const KINDS = new Map<unknown, Kind>([
  ["CHAT_MODEL", "model"],
  ["LLM", "model"],
  ["TOOL", "tool"],
  ["RETRIEVER", "retrieval"],
  ["AGENT", "agent"],
]);

export const mlflow: Dialect = {
  name: "mlflow",
  marks: /^mlflow\./,
  keys: {
    sessionId: ["mlflow.trace.session"],
    userId: ["mlflow.trace.user"],
    provider: ["mlflow.llm.provider"],
    responseModel: ["mlflow.llm.model"],
    toolDefinitions: ["mlflow.chat.tools"],
    input: ["mlflow.spanInputs"],
    output: ["mlflow.spanOutputs"],
  },
  content: /^mlflow\.(?:chat\.messages|trace(?:Inputs|Outputs))$/,
  read({ name, attributes }, facts) {
    for (const [key, value] of attributes) {
      if (typeof value === "string" && value.startsWith('"')) attributes.set(key, structured(value));
    }
    const type = stringOf(attributes.get("mlflow.spanType"));
    facts.kind ??= KINDS.get(type) ?? "other";
    facts.purpose ??= purposeOf(type);
    if (type === "AGENT") facts.agent ??= name;
    if (facts.kind !== "model") return;
    facts.requestModel ??= attributes.get("model");
    // The request's parameters are repeated under their bare names.
    for (const key of ["tools", "system", "instructions", "input", "prompt"]) attributes.delete(key);
    const usage = fieldsOf(attributes.get("mlflow.chat.tokenUsage"));
    facts.inputTokens ??= usage.input_tokens;
    facts.outputTokens ??= usage.output_tokens;
    facts.cacheReadTokens ??= usage.cache_read_input_tokens;
    facts.cacheWriteTokens ??= usage.cache_creation_input_tokens;
    facts.costUsd ??= fieldsOf(attributes.get("mlflow.llm.cost")).total_cost;
    if (!facts.toolDefinitions) facts.toolDefinitions = listOf(objectOf(structured(facts.input)).tools);
  },
};
