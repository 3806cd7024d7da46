import { markerOf } from "../collector/content/media.js";
import type { Json, Message, MessageId, Part, SharedValue } from "../schemas/records.js";

/** Open models think aloud before they answer. The opening tag may be in the prompt, and a cut leaves no closing one. */
const REASONING =
  /^(?:\s*<(think|thinking|thought|reasoning)>[\s\S]*?(?:<\/\1>|$)\s*)+|^(?![\s\S]*<think>)[\s\S]*?<\/think>[ \t]*\n\s*/;

const withoutReasoning = (part: Part): Part =>
  part.type === "text" ? { type: "text", text: part.text.replace(REASONING, "") } : part;

/** A session's stored messages, each parsed at most once. One that is not stored is left out. */
export class Contents {
  readonly #parsed = new Map<MessageId, (Message & SharedValue) | undefined>();

  constructor(private readonly bodies: ReadonlyMap<MessageId, string>) {}

  get(id: MessageId): (Message & SharedValue) | undefined {
    let value = this.#parsed.get(id);
    if (!value) {
      const body = this.bodies.get(id);
      value = body === undefined ? undefined : JSON.parse(body);
      if (value?.role === "assistant" && body?.includes("<")) value.parts = value.parts.map(withoutReasoning);
      this.#parsed.set(id, value);
    }
    return value;
  }

  parts(ids: MessageId[] = []): Part[] {
    const parts: Part[] = [];
    for (const id of ids) for (const part of this.get(id)?.parts ?? []) parts.push(part);
    return parts;
  }

  text(ids?: MessageId[]): string {
    return textOfParts(this.parts(ids));
  }

  shared(ids: MessageId[] = []): SharedValue[] {
    return ids.map((id) => this.get(id)).filter((value) => value !== undefined);
  }
}

export function wordsOfParts(parts: Part[]): string {
  let words = "";
  for (const part of parts) if (part.type === "text" && part.text) words = words ? `${words}\n${part.text}` : part.text;
  return words;
}

/** The words, with a marker for each image or file. */
export const textOfParts = (parts: Part[]): string =>
  parts
    .map((part) => (part.type === "media" ? markerOf(part.description) : part.type === "text" && part.text))
    .filter(Boolean)
    .join("\n");

/** The collector parses objects and lists. A number or a boolean is read here, unless that would lose digits. */
export function scalarOf(value: Json): Json {
  if (typeof value !== "string" || !/^(?:true|false|null|-?(?:0|[1-9]\d{0,14})(?:\.\d+)?)$/.test(value)) return value;
  return JSON.parse(value);
}
