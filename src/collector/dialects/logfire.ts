/** Pydantic AI and Logfire. Current versions follow the GenAI conventions; these are the keys of earlier ones. */
import { listOf, objectOf } from "../json.js";
import { fieldsOf, structured } from "../otlp/raw.js";
import type { Dialect } from "./dialect.js";

export const logfire: Dialect = {
  name: "logfire",
  marks: /^(?:logfire|pydantic_ai)\./,
  keys: {
    agent: ["agent_name"],
    toolArguments: ["tool_arguments"],
    toolResult: ["tool_response"],
    output: ["final_result"],
  },
  content:
    /^(?:events|all_messages_events|pydantic_ai\.all_messages|(?:request|response)_data|model_request_parameters|logfire\.json_schema)$/,
  read({ attributes }, facts) {
    if (attributes.get("logfire.span_type") === "pending_span") facts.isNoise = true;
    if (attributes.has("agent_name") && !attributes.has("gen_ai.operation.name")) facts.kind ??= "agent";
    // The conventions' message events, as one list.
    const events = listOf(structured(attributes.get("events"))).map(objectOf);
    const choices = events.filter((event) => event["event.name"] === "gen_ai.choice");
    if (events.length) facts.inputMessages ??= events.filter((event) => event["event.name"] !== "gen_ai.choice");
    if (choices.length) facts.outputMessages ??= choices;
    // Logfire's own instrumentation of the providers' clients.
    const request = fieldsOf(attributes.get("request_data"));
    if (!request.messages) return;
    const response = fieldsOf(attributes.get("response_data"));
    const usage = objectOf(response.usage);
    facts.kind ??= "model";
    facts.requestModel ??= request.model;
    facts.toolDefinitions ??= request.tools;
    facts.inputMessages ??= request;
    facts.outputMessages ??= response.message;
    facts.inputTokens ??= usage.prompt_tokens ?? usage.input_tokens;
    facts.outputTokens ??= usage.completion_tokens ?? usage.output_tokens;
  },
};
