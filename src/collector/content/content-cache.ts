/**
 * Turns content into redacted, stored JSON. Each model call resends the conversation, so a message is recognised by
 * its bytes before it is parsed, and by its normal form before it is redacted.
 */
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { type Json, JUDGE_MARK, type Message, type MessageId, type Part } from "../../schemas/records.js";
import { type Cuts, parsed, shorten, withShortStrings } from "../json.js";
import { MAX_MESSAGES_PER_RECORD, MAX_NAME_CHARS, MAX_TEXT_CHARS, MIB } from "../limits.js";
import { plain, type Value } from "../otlp/raw.js";
import type { Redactor } from "../redaction/redactor.js";
import { CLOSE_LIST, endOfObject, nextItem, OPEN_LIST, OPEN_OBJECT } from "./json-list.js";
import { isMessage, readMessages } from "./messages.js";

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
  key: string;
  /** The item's bytes as Latin-1, which is the cheapest copy to make and to compare. */
  bytes: string;
  isMessage: boolean;
  /** The item that came after this one the last time, and very likely will again. */
  nextKey?: string;
}

const CACHE_BYTES = 16 * MIB;
const ENTRY_BYTES = 200;

export const digest = (data: string | Buffer): string => hash("sha256", data, "base64url");
export const shortId = (data: string): string => digest(data).slice(0, 16);
const sizeOf = ({ stored }: Content): number =>
  stored.reduce((sum, one) => sum + ENTRY_BYTES + one.body.length, ENTRY_BYTES);

export class ContentCache {
  readonly #byNormalForm = new LRUCache<string, Stored>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (stored) => ENTRY_BYTES + stored.body.length,
  });
  readonly #byBytes = new LRUCache<string, Content>({ maxSize: CACHE_BYTES, sizeCalculation: sizeOf });
  readonly #history = new LRUCache<string, HistoryItem>({
    maxSize: 2 * CACHE_BYTES,
    sizeCalculation: (item) => sizeOf(item) + item.bytes.length,
  });

  constructor(private readonly redactor: Redactor) {}

  #clean(value: Json, cuts: Cuts): Json {
    return this.redactor.json(withShortStrings(value, MAX_TEXT_CHARS, cuts));
  }

  #cleanPart(part: Part, cuts: Cuts): Part {
    if (part.type === "media") return { type: "media", description: this.name(part.description) };
    if ("text" in part) return { type: part.type, text: this.redactor.text(shorten(part.text, MAX_TEXT_CHARS, cuts)) };
    const named = { id: this.name(part.id), name: this.name(part.name) };
    if (part.type === "tool_call") return { ...part, ...named, arguments: this.#clean(part.arguments, cuts) };
    return { ...part, ...named, result: this.#clean(part.result, cuts) };
  }

  #store(value: Message | Json, clean: (cuts: Cuts) => Message | Json): Stored {
    const text = JSON.stringify(value);
    const key = digest(text);
    const known = this.#byNormalForm.get(key);
    if (known) return known;
    const cuts = { cut: false };
    const body = JSON.stringify(clean(cuts));
    const stored = { id: body === text ? key.slice(0, 16) : shortId(body), body, cut: cuts.cut };
    this.#byNormalForm.set(key, stored);
    return stored;
  }

  name(text: string): string {
    return text && this.redactor.text(shorten(text, MAX_NAME_CHARS));
  }

  message(message: Message): Stored {
    const { role, parts } = message;
    const stored = this.#store(message, (cuts) => ({
      role: this.name(role),
      parts: parts.map((part) => this.#cleanPart(part, cuts)),
    }));
    if (role === "system" && parts[0]?.type === "text") stored.isJudgePrompt = parts[0].text.startsWith(JUDGE_MARK);
    return stored;
  }

  /** Anything that is not a message. */
  shared(value: Json): Stored {
    return this.#store(value, (cuts) => this.#clean(value, cuts));
  }

  /** For a value that is resent unchanged, such as a system prompt. `use` names what `make` does with it. */
  remember(use: string, value: Value, make: (value: Json) => Content): Content {
    if (typeof value !== "string" && !Buffer.isBuffer(value)) return make(value);
    const key = use + digest(value);
    const content = this.#byBytes.get(key) ?? make(plain(value));
    this.#byBytes.set(key, content);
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

  /** Undefined unless the bytes are a list of messages. A list that the SDK cut short gives its whole items. */
  #readList(bytes: Buffer): Content | undefined {
    const start = nextItem(bytes, 0);
    if (bytes[start] !== OPEN_LIST) return undefined;
    const text = bytes.toString("latin1");
    const content: Content = { stored: [], cut: false };
    let previous: HistoryItem | undefined;
    let at = nextItem(bytes, start + 1);
    for (let count = 0; bytes[at] === OPEN_OBJECT && count < MAX_MESSAGES_PER_RECORD; count++) {
      const expected = previous?.nextKey === undefined ? undefined : this.#history.get(previous.nextKey);
      const isExpected = expected && text.slice(at, at + expected.bytes.length) === expected.bytes;
      const item = isExpected ? expected : this.#readItem(bytes, at);
      if (!item) break;
      if (previous) previous.nextKey = item.key;
      else if (!item.isMessage) return undefined;
      for (const stored of item.stored) content.stored.push(stored);
      content.cut ||= item.cut;
      previous = item;
      at = nextItem(bytes, at + item.bytes.length);
    }
    if (bytes[at] === CLOSE_LIST) return nextItem(bytes, at + 1) === bytes.length ? content : undefined;
    // What follows is an item of another kind, more items than the limit, or the place of a cut.
    if (typeof parsed(text) !== "string") return undefined;
    return previous || /^\[\s*\{\s*"role"/.test(text) ? { ...content, cut: true } : undefined;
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
    const item = { key, bytes: bytes.toString("latin1"), stored, cut: cut || cuts.cut, isMessage: isMessage(value) };
    this.#history.set(key, item);
    return item;
  }
}
