/** Chat transcripts: a row with a list of messages, in the shape of OpenAI, Anthropic or any other that spans can have. */
import { isMessage, readMessages } from "../../collector/content/messages.js";
import { isObject, type JsonObject, listOf, numberOf, objectOf, parsed, textOf } from "../../collector/json.js";
import { InputError } from "../../schemas/errors.js";
import type { Json, Message } from "../../schemas/records.js";
import { writtenTimeMs } from "../../text/written-time.js";
import { folded, foldedRow } from "../fields.js";
import { digestOf, type Score, scoreEvent } from "../otlp.js";
import type { Format, ImportOptions, Reader } from "./format.js";
import { spansOfTranscript } from "./transcript.js";

/** Where each field is looked for, in the row and then in its `metadata`, unless a flag names another place. */
const USUAL = {
  id: ["session_id", "conversation_id", "thread_id", "id"],
  user: ["user", "user_id", "customer_id"],
  time: ["time", "timestamp", "created_at", "started_at", "start_time", "created", "date"],
  release: ["release", "version"],
  scores: ["scores", "score", "reward", "rating"],
};

function valueAt(row: JsonObject, path: string): Json | undefined {
  const whole = foldedRow(row)[folded(path)];
  const dot = path.indexOf(".");
  if (whole !== undefined || dot < 0) return whole;
  const inner = parsed(valueAt(row, path.slice(0, dot)) ?? null);
  return valueAt(Array.isArray(inner) ? Object.fromEntries(inner.entries()) : objectOf(inner), path.slice(dot + 1));
}

/** ShareGPT's spelling, which many public datasets have. */
function inUsualShape(message: Json): Json {
  const { from, value } = objectOf(message);
  return from && value !== undefined ? { role: from === "gpt" ? "assistant" : from, content: value } : message;
}

const isConversation = (value: Json): boolean => isMessage(inUsualShape(listOf(parsed(value))[0] ?? null));

function messagesOf(row: JsonObject, field: string | undefined): Message[] {
  const found = Object.keys(row).filter((key) => isConversation(row[key] ?? null));
  const key = field ?? (valueAt(row, "messages") ? "messages" : found.length === 1 ? found[0] : undefined);
  const list = parsed((key && valueAt(row, key)) ?? null);
  if (!Array.isArray(list)) {
    const hint = found.length ? `, such as --messages ${found[0]}` : "";
    throw new InputError(
      `It has no list of messages${key ? ` in "${key}"` : ""}. Name the field with --messages${hint}.`,
    );
  }
  const given = list.map(inUsualShape);
  const bad = given.findIndex((one) => !isMessage(one) && !objectOf(one).type);
  if (bad >= 0) throw new InputError(`Its message ${bad + 1} has no role.`);
  const { messages } = readMessages(given, "user");
  if (messages.every(({ role }) => role === "system")) throw new InputError("It has no message of a user or an agent.");
  return [...readMessages(valueAt(row, "system") ?? null, "system").messages, ...messages];
}

/** A number has its field's name. An object holds several scores, and so does a list of `{ name, value }`. */
function scoresIn(name: string, given: Json | undefined): Score[] {
  const value = parsed(given ?? null);
  if (Array.isArray(value))
    return value.map(objectOf).flatMap((one) => scoresIn(textOf(one.name ?? one.key), one.value ?? one.score));
  if (isObject(value)) return Object.entries(value).flatMap(([key, one]) => (isObject(one) ? [] : scoresIn(key, one)));
  return value === null ? [] : [{ name, value: numberOf(value) ?? textOf(value) }];
}

function reader(options: ImportOptions, warn: (warning: string) => void): Reader {
  const copies = new Map<string, number>();
  const openings = new Map<string, string>();

  /** The fields that a flag lists with commas, or else the first usual one that the row has. */
  function fieldsOf(row: JsonObject, flag: keyof typeof USUAL): { name: string; value: Json }[] {
    const named = options[flag]?.split(",").map((one) => one.trim());
    const paths = named ?? [...USUAL[flag], ...USUAL[flag].map((name) => `metadata.${name}`)];
    const found = paths.flatMap((entry) => {
      const [name = entry, path = name] = entry.split("=");
      const value = valueAt(row, path);
      if (named && value === undefined) warn(`Some rows have no "${path}", which --${flag} names.`);
      return value === undefined ? [] : { name: name === path ? (path.split(".").at(-1) ?? path) : name, value };
    });
    return named ? found : found.slice(0, 1);
  }

  const textIn = (row: JsonObject, flag: keyof typeof USUAL): string =>
    fieldsOf(row, flag)
      .map(({ value }) => textOf(objectOf(value).id ?? value))
      .join("-");

  function idOf(row: JsonObject, messages: Message[]): string {
    const id = textIn(row, "id");
    if (id) {
      const opening = digestOf(JSON.stringify(messages.find(({ role }) => role === "user") ?? null)).slice(0, 8);
      if ((openings.get(id) ?? opening) !== opening)
        warn(
          "Some transcripts share an id, and so count as one session. If they are not, name other fields with --id.",
        );
      openings.set(id, opening);
      return id;
    }
    // Two people may have had the very same short conversation.
    const digest = digestOf(JSON.stringify(row)).slice(0, 12);
    const copy = (copies.get(digest) ?? 0) + 1;
    copies.set(digest, copy);
    return `chat-${digest}${copy > 1 ? `-${copy}` : ""}`;
  }

  return (row) => {
    const messages = messagesOf(row, options.messages);
    const time = textIn(row, "time");
    const startMs = time ? writtenTimeMs(time) : undefined;
    const id = idOf(row, messages);
    const plain = Object.entries({ ...objectOf(parsed(valueAt(row, "metadata") ?? null)), ...row }).filter(
      ([, value]) => typeof value !== "object" && String(value).length <= 100,
    );
    const identity = {
      ...Object.fromEntries(plain.map(([key, value]) => [`chat.${key}`, value])),
      "session.id": id,
      "user.id": textIn(row, "user"),
      "service.version": textIn(row, "release"),
      "service.name": valueAt(row, "service"),
      "deployment.environment.name": valueAt(row, "environment"),
    };
    const model = textOf(valueAt(row, "model")) || undefined;
    const spans = spansOfTranscript({ id, messages, identity, tools: valueAt(row, "tools"), model });
    const last = spans.findLast(({ parent }) => !parent);
    if (!last) throw new InputError("Its messages are all empty.");
    last.events = fieldsOf(row, "scores").flatMap(({ name, value }) => scoresIn(name, value).map(scoreEvent));
    const offsetMs = Math.floor(startMs ?? options.atMs - spans.length);
    return spans.map((span) => ({
      ...span,
      startMs: offsetMs + span.startMs,
      endMs: offsetMs + span.endMs,
      attributes: { ...span.attributes, "signals.untimed": startMs === undefined || undefined },
    }));
  };
}

export const chat: Format = {
  name: "chat",
  fits: (row) => "messages" in row || Object.values(row).some(isConversation),
  reader,
};
