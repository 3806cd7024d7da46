/**
 * Turns content into redacted, stored JSON. Each model call resends the conversation, so a message is recognised by
 * its bytes before it is parsed, and by its normal form before it is redacted.
 */
import { hash } from "node:crypto";
import { type Json, JUDGE_MARK, type Message, type MessageId, type Part } from "../../schemas/records.js";
import { type Cuts, parsed, shorten, withShortStrings } from "../json.js";
import { MAX_MESSAGES_PER_RECORD, MAX_NAME_CHARS, MAX_TEXT_CHARS, MIB } from "../limits.js";
import { Memo } from "../memo.js";
import { plain, type Value } from "../otlp/raw.js";
import type { Redactor } from "../redaction/redactor.js";
import { CLOSE_LIST, endOfObject, nextItem, OPEN_LIST, OPEN_OBJECT } from "./json-list.js";
import { textWithoutMedia, withoutMedia } from "./media.js";
import { isMessage, readCutMessages, readMessages } from "./messages.js";

export interface Stored extends Cuts {
  id: MessageId;
  body: string;
  isJudgePrompt?: boolean;
}

export interface Content extends Cuts {
  stored: Stored[];
  finishReason?: string | undefined;
}

interface HistoryItem extends Content {
  /** The item's bytes as Latin-1, which is the cheapest copy to make and to compare. */
  bytes: string;
  isMessage: boolean;
  /** The item that came after this one the last time, and very likely will again. */
  next: HistoryItem | undefined;
}

const CACHE_BYTES = 16 * MIB;

export const digest = (data: string | Buffer): string => hash("sha256", data, "base64url");
export const shortId = (data: string): string => digest(data).slice(0, 16);
const sizeOf = ({ stored }: Content): number => stored.reduce((sum, one) => sum + one.body.length, 0);

/** Equal for equal messages, and cheaper to make than JSON, since it escapes no text. */
function normalForm({ role, parts, cut }: Message): string {
  const field = (value: Json): string =>
    typeof value === "string" ? `${value.length}"${value}` : `:${JSON.stringify(value)},`;
  return parts.reduce((form, part) => `${form};${Object.values(part).map(field).join("")}`, field(cut ? [role] : role));
}

export class ContentCache {
  readonly #names = new Memo<string>(MIB);
  readonly #byNormalForm = new Memo<Stored>(CACHE_BYTES);
  readonly #byBytes = new Memo<Content>(CACHE_BYTES);
  readonly #history = new Memo<HistoryItem>(2 * CACHE_BYTES);
  readonly #latest = new Map<string, { bytes: Buffer; content: Content }>();
  /** The first item of the latest list, which is often a long system prompt. */
  #opening: HistoryItem | undefined;

  constructor(private readonly redactor: Redactor) {}

  #clean(value: Json, cuts: Cuts): Json {
    return this.redactor.json(withShortStrings(withoutMedia(value), MAX_TEXT_CHARS, cuts));
  }

  #cleanPart(part: Part, cuts: Cuts): Part {
    if (part.type === "media") return { type: "media", description: this.name(part.description) };
    if ("text" in part)
      return { type: part.type, text: this.redactor.text(shorten(textWithoutMedia(part.text), MAX_TEXT_CHARS, cuts)) };
    const named = { id: this.name(part.id), name: this.name(part.name) };
    if (part.type === "tool_call") return { ...part, ...named, arguments: this.#clean(part.arguments, cuts) };
    return { ...part, ...named, result: this.#clean(part.result, cuts) };
  }

  #store(key: string, clean: (cuts: Cuts) => Message | Json): Stored {
    const known = this.#byNormalForm.get(key);
    if (known) return known;
    const cuts = { cut: false };
    const body = JSON.stringify(clean(cuts));
    return this.#byNormalForm.set(key, { id: shortId(body), body, cut: cuts.cut, isJudgePrompt: false }, body.length);
  }

  /** A short text that recurs, such as a span's name, redacted. */
  name(text: string): string {
    if (text.length > MAX_NAME_CHARS) return this.redactor.text(shorten(text, MAX_NAME_CHARS));
    return this.#names.get(text) ?? this.#names.set(text, this.redactor.text(text.toWellFormed()), 2 * text.length);
  }

  message(message: Message): Stored {
    const { role, parts } = message;
    const stored = this.#store(digest(normalForm(message)), (cuts) => ({
      role: this.name(role),
      parts: parts.map((part) => this.#cleanPart(part, cuts)),
      ...(message.cut && { cut: true }),
    }));
    if (role === "system" && parts[0]?.type === "text") stored.isJudgePrompt = parts[0].text.startsWith(JUDGE_MARK);
    return stored;
  }

  /** Anything that is not a message. */
  shared(value: Json): Stored {
    return this.#store(digest(JSON.stringify(value)), (cuts) => this.#clean(value, cuts));
  }

  /** For a value that is resent unchanged, such as a system prompt. `use` names what `make` does with it. */
  remember(use: string, value: Value, make: (value: Json) => Content): Content {
    const bytes = typeof value === "string" ? Buffer.from(value) : value;
    if (!Buffer.isBuffer(bytes)) return make(bytes);
    const latest = this.#latest.get(use);
    if (latest?.bytes.equals(bytes)) return latest.content;
    const key = use + digest(bytes);
    const known = this.#byBytes.get(key);
    const content = known ?? make(plain(value));
    if (!known) this.#byBytes.set(key, content, sizeOf(content));
    else if (bytes.length < MIB) this.#latest.set(use, { bytes: Buffer.from(bytes), content });
    return content;
  }

  messages(value: Json, role: string): Content {
    const { messages, cut, finishReason } = readMessages(value, role);
    const stored = messages.slice(-MAX_MESSAGES_PER_RECORD).map((message) => this.message(message));
    return { stored, cut: cut || stored.length < messages.length, finishReason };
  }

  /** The input of a model call. */
  history(value: Value): Content {
    const bytes = typeof value === "string" ? Buffer.from(value) : value;
    return (Buffer.isBuffer(bytes) && this.#readList(bytes)) || this.messages(plain(value), "user");
  }

  /** Undefined unless the bytes are a list of messages. A list that the SDK cut short gives all up to the cut. */
  #readList(bytes: Buffer): Content | undefined {
    const start = nextItem(bytes, 0);
    if (bytes[start] !== OPEN_LIST) return undefined;
    const text = bytes.toString("latin1");
    const content: Content = { stored: [], cut: false };
    let previous: HistoryItem | undefined;
    let at = nextItem(bytes, start + 1);
    for (let count = 0; bytes[at] === OPEN_OBJECT && count < MAX_MESSAGES_PER_RECORD; count++) {
      const expected = previous ? previous.next : this.#opening;
      const isExpected = expected && text.slice(at, at + expected.bytes.length) === expected.bytes;
      const item = isExpected ? expected : this.#readItem(bytes, at);
      if (!item) break;
      if (previous) previous.next = item;
      else if (item.isMessage) this.#opening = item;
      else return undefined;
      for (const stored of item.stored) content.stored.push(stored);
      content.cut ||= item.cut;
      previous = item;
      at = nextItem(bytes, at + item.bytes.length);
    }
    if (bytes[at] === CLOSE_LIST) return nextItem(bytes, at + 1) === bytes.length ? content : undefined;
    // What follows is an item of another kind, more items than the limit, or the place of a cut.
    if (typeof parsed(text) !== "string") return undefined;
    if (!previous) return undefined;
    const isCutItem = bytes[at] === OPEN_OBJECT && endOfObject(bytes, at) < 0;
    const last = isCutItem ? readCutMessages(bytes.toString("utf8", at), "user") : undefined;
    return { stored: [...content.stored, ...(last?.messages ?? []).map((one) => this.message(one))], cut: true };
  }

  #readItem(list: Buffer, start: number): HistoryItem | undefined {
    const end = endOfObject(list, start);
    if (end < 0) return undefined;
    const bytes = list.subarray(start, end);
    const key = digest(bytes);
    const known = this.#history.get(key);
    if (known) return known;
    const cuts = { cut: false };
    const value = parsed(bytes.toString(), cuts);
    if (typeof value === "string") return undefined;
    const { stored, cut } = this.messages(value, "user");
    const item = {
      bytes: bytes.toString("latin1"),
      stored,
      cut: cut || cuts.cut,
      isMessage: isMessage(value),
      next: undefined,
    };
    return this.#history.set(key, item, bytes.length + sizeOf(item));
  }
}
