/** The messages of a transcript, as applications save them. What cannot be read is refused, and never left blank. */
import { isMessage, readMessages } from "../../collector/content/messages.js";
import { type JsonObject, listOf, objectOf, parsed, textOf } from "../../collector/json.js";
import { InputError } from "../../schemas/errors.js";
import type { Json } from "../../schemas/records.js";
import { foldedRow, valueAt } from "../fields.js";
import type { SavedMessage } from "./transcript.js";

const ROLE_FIELDS = ["role", "from", "speaker", "sender", "author"];
const TEXT_FIELDS = ["content", "parts", "contents", "blocks", "text", "message", "value", "body"];
/** A log of requests keeps the last answer beside the messages. */
const ANSWER_FIELDS = ["response", "completion", "output", "answer", "reply", "choices"];
const ROLES = ["system", "user", "assistant", "tool"];
const OTHER_ROLES = new Map([
  ["gpt", "assistant"],
  ["customer", "user"],
  ["client", "user"],
  ["visitor", "user"],
  ["observation", "tool"],
  ["ipython", "tool"],
]);

const firstOf = (row: JsonObject, names: string[]): Json | undefined =>
  names.map((name) => row[name]).find((value) => value !== undefined);

/** With its role and text under the names that a model's API uses. */
function inUsualShape(message: Json): Json {
  const given = foldedRow(objectOf(message));
  const named = firstOf(given, ROLE_FIELDS);
  const content = firstOf(given, TEXT_FIELDS);
  if (typeof named !== "string" || (!given.role && (content === undefined || isMessage(message)))) return message;
  const role = named.trim().toLowerCase();
  const calls = { ...(given.toolcalls && { tool_calls: given.toolcalls }), tool_call_id: given.toolcallid ?? null };
  return { ...objectOf(message), ...calls, role: OTHER_ROLES.get(role) ?? role, content: content ?? null };
}

export const isSavedMessage = (value: Json): boolean => isMessage(inUsualShape(value));
export const isConversation = (value: Json): boolean => isSavedMessage(listOf(parsed(value))[0] ?? null);

/** The AI SDK's interface saves a whole turn as one message, with each call and its result in one part. */
function inSteps(message: Json): Json[] {
  const { parts, role = null } = objectOf(message);
  const isRun = (part: Json): boolean => Boolean(objectOf(part).toolCallId && objectOf(part).state);
  if (!listOf(parts).some(isRun)) return [message];
  return listOf(parts).flatMap((part): Json[] => {
    const { type, toolName, toolCallId: id = null, input = null, output, errorText } = objectOf(part);
    if (!isRun(part)) return type === "text" ? [{ role, parts: [part] }] : [];
    const call = { type: "tool_use", id, name: toolName ?? textOf(type).replace(/^tool-/, ""), input };
    const content = errorText ?? output;
    const result = { type: "tool_result", id, content: content ?? null, is_error: Boolean(errorText) };
    return [{ role, parts: [call] }, ...(content === undefined ? [] : [{ role: "tool", parts: [result] }])];
  });
}

function read(value: Json, role: string): SavedMessage[] {
  const { messages, finishReason } = readMessages(value, role);
  return messages.map((message) => ({ ...message, finishReason }));
}

function readOne(message: Json, index: number): SavedMessage[] {
  const usual = inUsualShape(message);
  if (!isMessage(usual) && !objectOf(usual).type) throw new InputError(`Its message ${index + 1} has no role.`);
  const messages = inSteps(usual).flatMap((step) => read(step, "user"));
  const odd = messages.find(({ role }) => !ROLES.includes(role));
  if (odd)
    throw new InputError(`Its message ${index + 1} has the role "${odd.role}". Make it one of ${ROLES.join(", ")}.`);
  return messages;
}

/** The messages as the row has them. `field` is the one that a flag names. */
export function listIn(row: JsonObject, field: string | undefined): Json[] {
  const found = Object.keys(row).filter((key) => isConversation(row[key] ?? null));
  const usual = ["messages", "request.messages"].find((path) => valueAt(row, path));
  const key = field ?? usual ?? (found.length === 1 ? found[0] : undefined);
  const list = parsed((key && valueAt(row, key)) ?? null);
  if (Array.isArray(list)) return list;
  if (typeof list === "string" && list.startsWith("[{'"))
    throw new InputError(`"${key}" is a list as Python prints it. Save it as JSON, with json.dumps or to_json.`);
  const hint = found.length ? `, such as --messages ${found[0]}` : "";
  throw new InputError(
    `It has no list of messages${key ? ` in "${key}"` : ""}. Name the field with --messages${hint}.`,
  );
}

export function messagesOf(row: JsonObject, list: Json[]): SavedMessage[] {
  const messages = list.flatMap(readOne);
  if (messages.every(({ role }) => role === "system")) throw new InputError("It has no message of a user or an agent.");
  if (messages.every(({ role, parts }) => role === "system" || parts.length === 0))
    throw new InputError('Its messages are all empty. Their text belongs in "content".');
  const answer = messages.at(-1)?.role === "assistant" ? undefined : firstOf(foldedRow(row), ANSWER_FIELDS);
  const answers = read(answer ?? null, "assistant").filter(({ role }) => role === "assistant");
  return [...read(valueAt(row, "system") ?? null, "system"), ...messages, ...answers];
}
