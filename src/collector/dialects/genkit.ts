/** Google's Genkit. Every span is an action with JSON as its input and output. */
import { objectOf, stringOf } from "../json.js";
import { fieldsOf } from "../otlp/raw.js";
import { type Dialect, type Kind, purposeOf } from "./dialect.js";

const KINDS = new Map<unknown, Kind>([
  ["model", "model"],
  ["tool", "tool"],
  ["tool.v2", "tool"],
  ["retriever", "retrieval"],
  ["flow", "agent"],
  ["agent", "agent"],
]);

export const genkit: Dialect = {
  name: "genkit",
  marks: /^genkit:/,
  keys: { sessionId: ["genkit:sessionId"], input: ["genkit:input"], output: ["genkit:output"] },
  content: /^genkit:(?:init$|metadata:(?:context|interrupt|resumed)$)/,
  read({ name, attributes }, facts) {
    const type = stringOf(attributes.get("genkit:metadata:subtype") ?? attributes.get("genkit:type"));
    const action = stringOf(attributes.get("genkit:name")) ?? name;
    facts.kind ??= KINDS.get(type) ?? "other";
    facts.purpose ??= purposeOf(type);
    if (attributes.get("genkit:state") === "error") facts.failed = true;
    if (facts.kind === "agent") facts.agent ??= action;
    if (facts.kind === "tool") facts.toolName ??= action;
    if (facts.kind !== "model") return;
    // A model is named after its plugin, as in openai/gpt-4o.
    const slash = action.indexOf("/");
    if (slash > 0) facts.provider ??= action.slice(0, slash);
    facts.requestModel ??= action.slice(slash + 1);
    const request = fieldsOf(facts.input);
    const response = fieldsOf(facts.output);
    const usage = objectOf(response.usage);
    facts.inputMessages ??= request.messages;
    facts.toolDefinitions ??= request.tools;
    facts.responseModel ??= objectOf(response.raw).model;
    facts.responseId ??= objectOf(response.raw).id;
    facts.inputTokens ??= usage.inputTokens;
    facts.outputTokens ??= usage.outputTokens;
    facts.cacheReadTokens ??= usage.cachedContentTokens;
  },
};
