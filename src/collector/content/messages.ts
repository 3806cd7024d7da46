/** Messages in the format of any provider or framework, brought to one form. */
import type { Json, Message, Part } from "../../schemas/records.js";
import {
  type Cuts,
  isObject,
  isPythonRepr,
  type JsonObject,
  listOf,
  objectOf,
  parsed,
  parsedUpToCut,
  stringOf,
  textOf,
} from "../json.js";
import { callOf, partOf, resultOf } from "./parts.js";

export interface Reading extends Cuts {
  messages: Message[];
  finishReason?: string | undefined;
}

const ROLES = new Map([
  ...["user", "human"].map((name) => [name, "user"] as const),
  ...["assistant", "ai", "model", "chatbot", "bot", "agent"].map((name) => [name, "assistant"] as const),
  ...["system", "developer"].map((name) => [name, "system"] as const),
  ...["tool", "function", "tool-response"].map((name) => [name, "tool"] as const),
]);

/** Also reads LangChain's class names, such as AIMessageChunk, and enums printed as MessageRole.USER. */
const knownRole = (name: Json | undefined): string | undefined =>
  ROLES.get((stringOf(name) ?? "").toLowerCase().replace(/^messagerole\.|message(?:chunk)?$/g, ""));

function roleOf(message: JsonObject): string | undefined {
  if (typeof message.role === "string") return knownRole(message.role) ?? message.role.toLowerCase();
  return message.content === undefined ? undefined : knownRole(message.type);
}

/** LangChain serialises a message as a constructor call, or as `{ type, data }`. */
function unwrapped(value: JsonObject): JsonObject {
  const role = isObject(value.kwargs)
    ? knownRole(listOf(value.id).at(-1))
    : isObject(value.data) && knownRole(value.type);
  return role ? { ...objectOf(value.kwargs ?? value.data), role } : value;
}

export const isMessage = (value: Json): boolean => isObject(value) && roleOf(unwrapped(value)) !== undefined;

function partsOf(content: Json | undefined, cuts: Cuts): Part[] {
  // Flattened conventions hold a list of parts as JSON text.
  const blocks = typeof content === "string" && content.startsWith("[{") ? parsed(content, cuts) : content;
  const parts = (Array.isArray(blocks) ? blocks : [blocks ?? ""]).map((block): Part | undefined =>
    typeof block === "string" ? { type: "text", text: block } : partOf(block, cuts),
  );
  const known = parts.filter((part) => part !== undefined);
  if (known.length || !parts.length) return known.filter((part) => !("text" in part) || part.text);
  // A structured answer, or parts of a kind that carries nothing to read.
  return Array.isArray(content) && content.every((block) => objectOf(block).type)
    ? []
    : [{ type: "text", text: textOf(content) }];
}

function toMessage(message: JsonObject, role: string, cuts: Cuts): Message {
  const content = message.parts ?? message.content ?? message.contents ?? message.blocks ?? message.text;
  const parts = partsOf(content ?? message.refusal, cuts);
  if (role === "tool" && !parts.some((part) => part.type === "tool_result")) {
    const text = parts.every((part) => part.type === "text")
      ? parts.map((part) => ("text" in part ? part.text : "")).join("\n")
      : content;
    return { role, parts: [resultOf({ ...message, content: isObject(content) ? content : (text ?? "") }, cuts)] };
  }
  // Anthropic's messages through LangChain list each call twice.
  if (parts.some((part) => part.type === "tool_call")) return { role, parts };
  const listed = message.tool_calls ?? message.toolCalls ?? objectOf(message.additional_kwargs).tool_calls ?? null;
  const calls = [...listOf(parsed(listed, cuts)), message.function_call].filter(isObject);
  return { role, parts: [...parts, ...calls.map((call) => callOf(call, cuts))] };
}

const finishReasonOf = (value: JsonObject): string | undefined =>
  stringOf(value.finish_reason ?? value.finishReason ?? value.stop_reason ?? value.stopReason ?? value.done_reason) ??
  stringOf(objectOf(value.incomplete_details).reason) ??
  stringOf(objectOf(value.response_metadata ?? value.generation_info ?? value.meta).finish_reason);

/** Keys under which a request, a response or an agent's arguments hold the conversation, best first. */
const INPUT_KEYS = [
  "messages",
  "contents",
  "input",
  "prompt",
  "message",
  "query",
  "question",
  "task",
  "user_input",
  "user_message",
  "inputs",
  "input_args",
  "kwargs",
  "args",
];
const OUTPUT_KEYS = [
  "choices",
  "candidates",
  "generations",
  "message",
  "output",
  "outputs",
  "answer",
  "response",
  "replies",
  "reply",
  "final_output",
];

const isFilled = (value: Json | undefined): boolean =>
  typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);

/** A message that leaves its role to be understood. */
const isBareContent = (value: JsonObject): boolean =>
  typeof value.content === "string" && Object.keys(value).every((key) => /^(?:content|finish_reason|index)$/.test(key));

function readEnvelope(value: JsonObject, role: string, reading: Reading): boolean {
  if (role === "assistant") {
    // A graph returns its whole state, of which the last message is the answer.
    const last = listOf(value.messages).at(-1);
    const key = OUTPUT_KEYS.find((name) => isFilled(value[name]));
    const inner = last ?? (key ? value[key] : isMessage(value.content ?? null) ? value.content : undefined);
    if (inner !== undefined) read(inner, role, reading);
    else if (value.text !== undefined || value.toolCalls || value.tool_calls || Array.isArray(value.content)) {
      reading.messages.push(toMessage(value, role, reading));
    } else return false;
    return true;
  }
  const key = INPUT_KEYS.find((name) => isFilled(value[name]));
  if (!key) return false;
  read(
    value.system ?? value.instructions ?? value.systemInstruction ?? value.system_instruction ?? null,
    "system",
    reading,
  );
  read(value[key] ?? null, role, reading);
  return true;
}

function read(value: Json, role: string, reading: Reading): void {
  if (value === null || value === "") return;
  if (Array.isArray(value)) {
    const [first, second] = value;
    const pairRole = value.length === 2 && knownRole(first);
    // A list of plain values is a structured answer, and not several answers.
    const isData = role === "assistant" && value.length > 1 && value.every((item) => typeof item !== "object");
    if (pairRole) read(second ?? null, pairRole, reading);
    else if (isData) reading.messages.push({ role, parts: [{ type: "text", text: textOf(value) }] });
    else for (const item of value) read(item, role, reading);
    return;
  }
  if (isObject(value)) {
    const message = unwrapped(value);
    reading.finishReason ??= finishReasonOf(message);
    const ownRole = roleOf(message) ?? (message.parts || isBareContent(message) ? role : undefined);
    if (ownRole !== undefined) {
      reading.messages.push(toMessage(message, ownRole || role, reading));
      return;
    }
    // The Responses API lists calls and results beside messages.
    const part = partOf(value, reading);
    if (part) {
      const partRole =
        part.type === "tool_result" ? "tool" : part.type === "text" || part.type === "media" ? role : "assistant";
      reading.messages.push({ role: partRole, parts: [part] });
      return;
    }
    if (readEnvelope(value, role, reading)) return;
  }
  reading.messages.push({ role, parts: [{ type: "text", text: textOf(value) }] });
}

/** Whether the value is a request in a form that is known, and not some other data that a chain passes along. */
export const isRequest = (value: Json): boolean =>
  isObject(value) ? INPUT_KEYS.some((key) => isFilled(value[key])) : typeof value === "string" && !isPythonRepr(value);

/** Broken JSON that a user or a model wrote is text. These keys show a library's own. */
const MESSAGE_JSON =
  /^\s*(?:\[\s*)*\{\s*"[\s\S]{0,2000}?(?<=")(?:(?:role|parts|messages|choices|candidates|generations)"\s*:|type"\s*:\s*"(?:text|human|ai)")/;

/** Undefined unless the text is messages as JSON that stops early. */
export function readCutMessages(text: string, role: string): Reading | undefined {
  const value = MESSAGE_JSON.test(text) ? parsedUpToCut(text) : undefined;
  if (value === undefined) return undefined;
  const reading: Reading = { messages: [], cut: true };
  read(value, role, reading);
  const last = reading.messages.at(-1);
  // A cut before any content leaves a piece of a message, which `read` takes for data.
  if (last?.parts.some((part) => part.type === "text" && /^\[?\{(?:\}|"(?:role|type|id|index)")/.test(part.text))) {
    reading.messages.pop();
  } else if (last) last.cut = true;
  return reading;
}

/** `role` is that of anything that names none. */
export function readMessages(value: Json, role: string): Reading {
  const reading: Reading = { messages: [], cut: false };
  const whole = parsed(value, reading);
  const upToCut = typeof value === "string" && whole === value ? readCutMessages(value, role) : undefined;
  if (upToCut) return upToCut;
  read(whole, role, reading);
  return reading;
}
