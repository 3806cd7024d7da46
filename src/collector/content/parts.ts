/** One piece of a message, in the format of any provider or framework. */
import type { Json, Part } from "../../schemas/records.js";
import { type Cuts, isObject, type JsonObject, objectOf, parsed, stringOf, textOf } from "../json.js";
import { describeMedia, withoutMedia } from "./media.js";
import { unwrapResult } from "./wrapped-results.js";

const CALL_TYPE = /^(?:server_)?(?:tool[_-]call|tool_use|function|function_call|custom_tool_call|mcp_tool_use)$/;
const RESULT_TYPE =
  /^(?:(?:server_)?tool_call_response|(?:[a-z_]+_)?tool[_-]result|tool-error|(?:function|custom_tool)_call_output)$/;
const TEXT_TYPE = /^(?:(?:input_|output_)?text|refusal)$/;
const REASONING_TYPE = /^(?:reasoning|(?:redacted_)?thinking)$/;
/** The AI SDK wraps each result as `{ type, value }`. */
const WRAPPED_RESULT_TYPE = /^(?:(?:error-)?(?:text|json)|content)$/;

const idOf = (part: JsonObject): string =>
  textOf(
    part.call_id ?? part.tool_call_id ?? part.toolCallId ?? part.tool_use_id ?? part.toolUseId ?? part.id ?? part.ref,
  );

export function toolCall(id: string, name: string, input: Json, cuts: Cuts): Part {
  // Some libraries encode the provider's JSON text once more.
  return { type: "tool_call", id, name, arguments: parsed(parsed(input, cuts), cuts) ?? "" };
}

export function toolResult(
  id: string,
  output: Json,
  flagged: boolean,
  cuts: Cuts,
): Extract<Part, { type: "tool_result" }> {
  let result = parsed(output, cuts);
  let isError = flagged;
  const outer = objectOf(result);
  const message = objectOf(outer.kwargs ?? outer.data ?? outer);
  if (outer.value !== undefined && WRAPPED_RESULT_TYPE.test(textOf(outer.type)) && Object.keys(outer).length === 2) {
    isError ||= textOf(outer.type).startsWith("error");
    result = parsed(outer.value, cuts);
  } else if (message.tool_call_id !== undefined && message.content !== undefined) {
    // A LangChain tool returns a whole ToolMessage.
    isError ||= message.status === "error";
    result = parsed(message.content, cuts);
  }
  const inner = unwrapResult(withoutMedia(result), cuts);
  return { type: "tool_result", id, name: "", result: inner.result ?? "", isError: isError || inner.isError };
}

/** For a tool that the provider runs, the conventions put the tool's own fields beside its `type`. */
function detailsOf(value: Json | undefined): Json | undefined {
  if (!isObject(value)) return value;
  const { type: _, server_name: __, ...details } = value;
  const [only, ...others] = Object.keys(details);
  return only && !others.length && /^(?:arguments|input|response|content)$/.test(only) ? details[only] : details;
}

export function callOf(part: JsonObject, cuts: Cuts): Part {
  const call = isObject(part.function) ? part.function : part;
  const input = call.arguments ?? call.input ?? call.args ?? call.toolInput ?? detailsOf(part.server_tool_call) ?? "";
  return toolCall(idOf(part), textOf(call.name ?? call.toolName ?? call.tool_name), input, cuts);
}

export function resultOf(part: JsonObject, cuts: Cuts): Part {
  const flagged =
    part.is_error === true || part.isError === true || part.status === "error" || part.type === "tool-error";
  const served = detailsOf(part.server_tool_call_response);
  const output = served ?? part.response ?? part.result ?? part.output ?? part.content ?? part.error ?? "";
  return { ...toolResult(idOf(part), output, flagged, cuts), ...nameOf(part) };
}

/** A name is what ties a result to its call when there is no id. */
const nameOf = (part: JsonObject): { name?: string } =>
  idOf(part) ? {} : { name: textOf(part.name ?? part.toolName) };

/** Undefined when the value is not a part in any known format. */
export function partOf(part: Json, cuts: Cuts): Part | undefined {
  if (!isObject(part)) return undefined;
  const type = stringOf(part.type) ?? "";
  const text = part.content ?? part.text ?? part.refusal ?? part.thinking;
  if (TEXT_TYPE.test(type)) return { type: "text", text: textOf(text) };
  if (CALL_TYPE.test(type)) return callOf(part, cuts);
  if (RESULT_TYPE.test(type)) return resultOf(part, cuts);
  if (REASONING_TYPE.test(type) || part.thought === true) return { type: "reasoning", text: stringOf(text) ?? "" };
  // Gemini, Bedrock, Genkit and Haystack name a part by its key.
  const call = part.functionCall ?? part.function_call ?? part.toolUse ?? part.toolRequest ?? part.tool_call;
  if (isObject(call)) return callOf(call, cuts);
  const result = part.functionResponse ?? part.function_response ?? part.toolResult ?? part.toolResponse;
  if (isObject(result)) return resultOf(result, cuts);
  if (isObject(part.tool_call_result)) {
    const { origin, result = "", error = false } = part.tool_call_result;
    return resultOf(
      { id: objectOf(origin).id ?? "", name: objectOf(origin).tool_name ?? "", result, is_error: error },
      cuts,
    );
  }
  const isReasoning = isObject(part.reasoningContent) || (part.reasoning && Object.keys(part).every(isReasoningField));
  if (isReasoning) return { type: "reasoning", text: "" };
  const description = describeMedia(part);
  if (description) return { type: "media", description };
  const isBareText = typeof part.text === "string" && Object.entries(part).every(isTextField);
  return isBareText ? { type: "text", text: textOf(part.text) } : undefined;
}

const isTextField = ([key, value]: [string, Json]): boolean =>
  value === null || /^(?:text$|thought|metadata$)/.test(key);
const isReasoningField = (key: string): boolean => key === "reasoning" || key === "metadata";
