/** What a tool returned, without the layers that MCP, providers and repeated JSON encoding put around it. */
import type { Json } from "../../schemas/records.js";
import { type Cuts, isObject, type JsonObject, listOf, objectOf, parsed } from "../json.js";

const MAX_LAYERS = 6;
const BLOCK_KEYS = /^(?:type|text|annotations|_?meta|id|cache_control|citations)$/;
const REPLY_KEYS = /^(?:content|result|structured_?content|is_?error|_?meta|result_?type)$/i;

const hasOnly = (value: JsonObject, keys: RegExp): boolean => Object.keys(value).every((key) => keys.test(key));
const isFlagged = (value: JsonObject): boolean => value.isError === true || value.is_error === true;

function isTextBlock(block: JsonObject): boolean {
  if (typeof block.text !== "string") return false;
  return /^(?:input_|output_)?text$/.test(String(block.type))
    ? hasOnly(block, BLOCK_KEYS)
    : Object.keys(block).length === 1;
}

/** Undefined if the value wraps nothing. */
function inside(value: Json, cuts?: Cuts): Json | undefined {
  if (typeof value === "string") {
    const inner = parsed(value, cuts);
    return inner === value ? undefined : inner;
  }
  if (Array.isArray(value)) {
    const blocks = value.map(objectOf);
    if (blocks.length === 1 && Object.keys(blocks[0] ?? {}).join() === "json") return blocks[0]?.json;
    return blocks.length && blocks.every(isTextBlock) ? blocks.map((block) => block.text).join("\n") : undefined;
  }
  if (!isObject(value)) return undefined;
  if (value.type && isTextBlock(value)) return value.text;
  if (!hasOnly(value, REPLY_KEYS)) return undefined;
  const blocks = listOf(value.content);
  if (blocks.length) return blocks.every((block) => isTextBlock(objectOf(block))) ? blocks : undefined;
  // A tool may well return `{ result }` itself. JSON text inside, or a flag beside it, shows a wrapper.
  const { result, structuredContent, structured_content } = value;
  const isWrapper = typeof result === "string" && (isFlagged(value) || typeof parsed(result) === "object");
  return isWrapper ? result : (structuredContent ?? structured_content ?? undefined);
}

export function unwrapResult(wrapped: Json, cuts?: Cuts): { result: Json; isError: boolean } {
  let result = wrapped;
  let isError = false;
  for (let layer = 0; layer < MAX_LAYERS; layer++) {
    isError ||= isFlagged(objectOf(result));
    const inner = inside(result, cuts);
    if (inner === undefined) break;
    result = inner;
  }
  return { result, isError };
}
