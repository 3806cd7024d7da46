/** OpenLLMetry, from Traceloop. Its model calls follow the GenAI conventions of their day. */
import type { Json } from "../../schemas/records.js";
import { isObject, listOf, objectOf, parsed, stringOf } from "../json.js";
import { structured } from "../otlp/raw.js";
import { type Dialect, type Kind, metadataKeys, purposeOf } from "./dialect.js";
import { unflatten } from "./flattened.js";
import { readLangChainMetadata } from "./langchain-metadata.js";

const KINDS = new Map<unknown, Kind>([
  ["tool", "tool"],
  ["agent", "agent"],
  ["workflow", "agent"],
  ["task", "other"],
  ["chat", "model"],
  ["completion", "model"],
  ["embedding", "other"],
  ["rerank", "other"],
]);

/** Decorators record a call as `{ args, kwargs }`, and the LangChain callbacks as `{ input_str, inputs, ... }`. */
function argumentsOf(input: Json): Json {
  const { args, kwargs, inputs, input_str } = objectOf(input);
  if (input_str !== undefined) return inputs ?? input_str;
  if (!Array.isArray(args) || !isObject(kwargs)) return input;
  if (!args.length) return kwargs;
  if (Object.keys(kwargs).length) return { args, ...kwargs };
  return args.length === 1 ? (args[0] ?? null) : args;
}

export const openLlmetry: Dialect = {
  name: "openllmetry",
  marks: /^(?:traceloop\.|llm\.request\.type$)/,
  keys: {
    ...metadataKeys("traceloop.association.properties."),
    provider: ["llm.vendor"],
    requestModel: ["llm.request.model"],
    responseModel: ["llm.response.model"],
    promptName: ["traceloop.prompt.key"],
    promptVersion: ["traceloop.prompt.version", "traceloop.prompt.version_name"],
    finishReason: ["llm.response.finish_reason", "llm.response.stop_reason"],
    inputTokens: ["llm.usage.prompt_tokens"],
    outputTokens: ["llm.usage.completion_tokens"],
    input: ["traceloop.entity.input"],
    output: ["traceloop.entity.output"],
  },
  content: /^(?:llm\.(?:request\.functions|prompts|completions)|traceloop\.prompt\.template)/,
  read({ attributes }, facts) {
    const kind = stringOf(attributes.get("traceloop.span.kind"));
    facts.kind ??= KINDS.get(attributes.get("llm.request.type") ?? kind);
    facts.purpose ??= purposeOf(kind);
    readLangChainMetadata((key) => attributes.get(`traceloop.association.properties.${key}`), facts);
    if (kind === "agent") facts.agent ??= attributes.get("traceloop.entity.name");
    if (facts.kind === "tool") {
      facts.toolName ??= attributes.get("traceloop.entity.name");
      facts.toolArguments = argumentsOf(structured(facts.toolArguments ?? facts.input));
      const output = objectOf(structured(facts.toolResult ?? facts.output));
      if (output.kwargs && output.output !== undefined) facts.toolResult = output.output;
    }
    facts.inputMessages ??= unflatten(attributes, "llm.prompts");
    facts.outputMessages ??= unflatten(attributes, "llm.completions");
    const functions = listOf(unflatten(attributes, "llm.request.functions")).map(objectOf);
    if (!functions.length) return;
    facts.toolDefinitions ??= functions.map(({ parameters, arguments: schema, ...rest }) => ({
      ...rest,
      parameters: parsed(parameters ?? schema ?? null),
    }));
  },
};
