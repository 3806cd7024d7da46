/** The things that stored messages say, each with a number that is equal for things that read the same. */
import type { Json, MessageId, Part } from "../schemas/records.js";
import { type Contents, textOfParts, wordsOfParts } from "./contents.js";

export type Result = Extract<Part, { type: "tool_result" }>;

export interface Text {
  type: "text";
  key: number;
  role: string;
  text: string;
}
export type Said = Text | { type: "call"; key: number; id: string; name: string; arguments: Json };
export type Item = Said | Result;

export const isSaid = (item: Item): item is Said => item.type !== "tool_result";
export const isAssistant = (item: Item): boolean =>
  item.type === "call" || (item.type === "text" && item.role === "assistant");

/** Some frameworks resend their tool traffic as prose, under a role such as "tool-call". */
const TOOL_ROLE = /^(?:tool|function)[-_ ]/;

export class Items {
  readonly #keys = new Map<string, number>();
  readonly #items = new Map<MessageId, Item[]>();

  constructor(private readonly contents: Contents) {}

  #keyOf(text: string): number {
    const key = this.#keys.get(text) ?? this.#keys.size;
    this.#keys.set(text, key);
    return key;
  }

  /** `words` leaves out the markers of images, which a history may be resent without. */
  text(role: string, text: string, words = text): Text {
    return { type: "text", key: this.#keyOf(`${role}\0${(words || text).trim()}`), role, text };
  }

  of(id: MessageId): Item[] {
    const known = this.#items.get(id);
    if (known) return known;
    const { role = "", parts = [] } = this.contents.get(id) ?? {};
    const items: Item[] = [];
    for (const part of parts) {
      if (part.type === "tool_result") items.push(part);
      // With an id, the arguments are left out: a framework may resend them changed, or not at all.
      else if (part.type === "tool_call") {
        const key = this.#keyOf(`\0${part.name}\0${part.id || JSON.stringify(part.arguments)}`);
        items.push({ type: "call", id: part.id, name: part.name, arguments: part.arguments, key });
      }
    }
    const text = textOfParts(parts);
    if (text && !TOOL_ROLE.test(role)) {
      // Words beside a call come before it, and words beside a result after it.
      items.splice(items.findLastIndex((item) => !isSaid(item)) + 1, 0, this.text(role, text, wordsOfParts(parts)));
    }
    this.#items.set(id, items);
    return items;
  }
}
