/** Chat transcripts: a row with a list of messages, in the shape of OpenAI, Anthropic or any other that spans can have. */
import { isObject, type JsonObject, numberOf, objectOf, parsed, textOf } from "../../collector/json.js";
import { InputError } from "../../schemas/errors.js";
import type { Json, Message } from "../../schemas/records.js";
import { writtenTimeMs } from "../../text/written-time.js";
import { valueAt } from "../fields.js";
import { digestOf, type Score, scoreEvent } from "../otlp.js";
import { isConversation, listIn, messagesOf } from "./chat-messages.js";
import type { Format, ImportOptions, Reader } from "./format.js";
import { spansOfTranscript } from "./transcript.js";

/** Where each field is looked for, in the row and then in its `metadata`, unless a flag names another place. */
export const USUAL = {
  id: ["session_id", "conversation_id", "thread_id", "chat_id", "id"],
  user: ["user", "user_id", "customer_id"],
  time: ["time", "timestamp", "created_at", "started_at", "start_time", "created", "date"],
  release: ["release", "version"],
  scores: ["scores", "score", "reward", "rating"],
};

/** A number has its field's name. An object holds several scores, and so does a list of `{ name, value }`. */
function scoresIn(name: string, given: Json | undefined): Score[] {
  const value = parsed(given ?? null);
  if (Array.isArray(value))
    return value.map(objectOf).flatMap((one) => scoresIn(textOf(one.name ?? one.key), one.value ?? one.score));
  if (isObject(value)) return Object.entries(value).flatMap(([key, one]) => (isObject(one) ? [] : scoresIn(key, one)));
  return value === null ? [] : [{ name, value: numberOf(value) ?? textOf(value) }];
}

/** The last transcript with an id. */
interface Earlier {
  length: number;
  digest: string;
  opening: string;
  startMs: number;
  endMs: number;
}

const digestOfAll = (messages: Message[]): string =>
  digestOf(JSON.stringify(messages.map(({ role, parts }) => [role, parts]))).slice(0, 8);
const openingOf = (messages: Message[]): string =>
  digestOfAll(messages.filter(({ role }) => role === "user").slice(0, 1));

/** Of one that is shorter than the earlier, only the opening can be compared. */
const isCopyOf = ({ length, digest, opening }: Earlier, messages: Message[]): boolean =>
  messages.length < length ? openingOf(messages) === opening : digestOfAll(messages.slice(0, length)) === digest;

function reader(options: ImportOptions, warn: (warning: string) => void): Reader {
  const copies = new Map<string, number>();
  const earlier = new Map<string, Earlier>();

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

  const hasTime = (message: Json): boolean => fieldsOf(objectOf(message), "time").length > 0;

  function idOf(row: JsonObject): string {
    const id = textIn(row, "id");
    if (id) return id;
    // Two people may have had the very same short conversation.
    const digest = digestOf(JSON.stringify(row)).slice(0, 12);
    const copy = (copies.get(digest) ?? 0) + 1;
    copies.set(digest, copy);
    return `chat-${digest}${copy > 1 ? `-${copy}` : ""}`;
  }

  return (row) => {
    const list = listIn(row, options.messages);
    const messages = messagesOf(row, list);
    const time = textIn(row, "time") || (options.time ? "" : textIn(objectOf(list.find(hasTime)), "time"));
    const startMs = time ? writtenTimeMs(time) : undefined;
    const id = idOf(row);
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
    const before = earlier.get(id);
    const isCopy = before && isCopyOf(before, messages);
    if (before && !isCopy)
      warn("Some transcripts share an id, and so count as one session. If they are not, name other fields with --id.");
    // With no times, the rows of one session follow each other as they do in the file.
    const offsetMs = Math.floor(startMs ?? (isCopy ? before.startMs : before?.endMs) ?? options.atMs - spans.length);
    const shape = { length: messages.length, digest: digestOfAll(messages), opening: openingOf(messages) };
    earlier.set(id, { ...shape, startMs: offsetMs, endMs: offsetMs + spans.length });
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
  fits: (row) =>
    "messages" in row ||
    isConversation(valueAt(row, "request.messages") ?? null) ||
    Object.values(row).some(isConversation),
  reader,
};
