/** Merges the messages of every exchange into one conversation, without the history that each resends. */
import type { Json, MessageId, Part } from "../schemas/records.js";
import { Alignment } from "./alignment.js";
import { type Contents, textOfParts } from "./contents.js";
import type { Exchange } from "./exchanges.js";
import type { SpanNode, Trace } from "./tree.js";

export type Result = Extract<Part, { type: "tool_result" }>;

interface Placed {
  node: SpanNode;
  atMs: number;
}

export interface CallEntry extends Placed {
  type: "call";
  id: string;
  name: string;
  arguments: Json;
  result?: Result;
}

export type Entry = CallEntry | (Placed & { type: "text"; role: string; text: string }) | (Placed & { type: "model" });

/** One thing said. `key` is equal for things that read the same. */
type Said =
  | { type: "text"; key: number; role: string; text: string }
  | { type: "call"; key: number; id: string; name: string; arguments: Json };
type Item = Said | Result;

/** Of the calls that share an id, or have none, this many can wait for their results at once. */
const MAX_PARALLEL_CALLS = 256;

const isSaid = (item: Item): item is Said => item.type !== "tool_result";
const isAssistant = (item: Said): boolean => item.type === "call" || item.role === "assistant";

/** One line of talk: the user's with the agent, or those inside tool calls. */
class Thread {
  readonly alignment = new Alignment();
  /** By place in the alignment. */
  readonly entries: Entry[] = [];
  lastAnswer = -1;
}

export class Conversation {
  readonly entries: Entry[] = [];
  readonly #outer = new Thread();
  readonly #inner = new Thread();
  readonly #keys = new Map<string, number>();
  readonly #items = new Map<MessageId, Item[]>();
  readonly #prompts = new Set<number>();
  readonly #traces = new Set<Trace>();
  readonly #latestCalls = new Map<string, CallEntry>();
  readonly #hasOuter: boolean;

  constructor(
    exchanges: Exchange[],
    private readonly contents: Contents,
  ) {
    this.#hasOuter = exchanges.some(({ node }) => !node.isInsideTool);
    for (const exchange of exchanges) this.#addExchange(exchange);
  }

  #keyOf(text: string): number {
    const key = this.#keys.get(text) ?? this.#keys.size;
    this.#keys.set(text, key);
    return key;
  }

  #itemsOf(id: MessageId): Item[] {
    const known = this.#items.get(id);
    if (known) return known;
    const { role = "", parts = [] } = this.contents.get(id) ?? {};
    const items: Item[] = [];
    for (const part of parts) {
      if (part.type === "tool_result") items.push(part);
      // With an id, the arguments are left out: a framework may resend them changed, or not at all.
      else if (part.type === "tool_call") {
        items.push({
          type: "call",
          id: part.id,
          name: part.name,
          arguments: part.arguments,
          key: this.#keyOf(`\0${part.name}\0${part.id || JSON.stringify(part.arguments)}`),
        });
      }
    }
    const text = textOfParts(parts);
    if (text || (role === "user" && parts.some((part) => part.type === "media"))) {
      // Words beside a call come before it, and words beside a result after it.
      const said: Said = { type: "text", key: this.#keyOf(`${role}\0${text.trim()}`), role, text };
      items.splice(items.findLastIndex((item) => !isSaid(item)) + 1, 0, said);
    }
    this.#items.set(id, items);
    return items;
  }

  #append(thread: Thread, said: Said, placed: Placed): Entry {
    const { node, atMs } = placed;
    const entry: Entry =
      said.type === "text"
        ? { type: "text", node, atMs, role: said.role, text: said.text }
        : { type: "call", node, atMs, id: said.id, name: said.name, arguments: said.arguments, result: undefined };
    const place = thread.alignment.add(said.key);
    thread.entries.push(entry);
    if (isAssistant(said)) thread.lastAnswer = place;
    if (entry.type === "call" || thread === this.#outer) this.entries.push(entry);
    if (entry.type === "call" && entry.id) this.#latestCalls.set(entry.id, entry);
    return entry;
  }

  /** Gives each result to its call. `entryOf` is asked once for each thing said, in order. */
  #follow(items: Item[], entryOf: (said: Said) => Entry | undefined): void {
    const open = new Map<string, CallEntry[]>();
    let latest: CallEntry[] = [];
    for (const item of items) {
      if (isSaid(item)) {
        const entry = entryOf(item);
        if (entry?.type !== "call") continue;
        latest = open.get(entry.id) ?? [];
        if (latest.length === MAX_PARALLEL_CALLS) latest.shift();
        latest.push(entry);
        open.set(entry.id, latest);
        continue;
      }
      // A result with no id answers the first open call of its name, or else the latest call.
      // So does one whose id no call has: the Responses API gives a call two ids, and libraries mix them up.
      const waiting = open.get(item.id) ?? (this.#latestCalls.has(item.id) ? [] : latest);
      const named = item.name ? waiting.findIndex((call) => call.name === item.name) : 0;
      const call = waiting.splice(Math.max(0, named), 1)[0] ?? this.#latestCalls.get(item.id);
      if (call) call.result ??= item;
    }
  }

  #addInput(thread: Thread, items: Item[], placed: Placed): void {
    const said = items.filter(isSaid);
    // The head is history, and the tail is what the user added since the last answer.
    const headLength = said.findLastIndex(isAssistant) + 1;
    const places = thread.alignment.match(said.slice(0, headLength).map((item) => item.key));
    const lastSeen = places.findLastIndex((place) => place !== undefined);
    const seenLength = thread.entries.length;
    const continuesHistory = headLength > 0 && lastSeen === headLength - 1;
    let after = places[lastSeen] ?? -1;
    const tailPlaces = headLength ? [] : thread.alignment.match(said.map((item) => item.key));
    let index = -1;
    this.#follow(items, (item) => {
      index++;
      if (index <= lastSeen) {
        // Anything unseen among seen history was rewritten or injected, as a summary is.
        const place = places[index];
        return place === undefined ? undefined : thread.entries[place];
      }
      const place = index < headLength ? undefined : (tailPlaces[index] ?? thread.alignment.find(item.key, after, 1));
      const seen = place !== undefined && place < seenLength ? thread.entries[place] : undefined;
      // The same words in a later trace, with no history to place them, are the user repeating them.
      const isSame = continuesHistory || seen?.node.trace === placed.node.trace || (place ?? 0) > thread.lastAnswer;
      if (!seen || !isSame) return this.#append(thread, item, placed);
      after = place ?? after;
      return seen;
    });
  }

  #addExchange({ node, isModelCall }: Exchange): void {
    const { span, trace } = node;
    const thread = node.isInsideTool && this.#hasOuter ? this.#inner : this.#outer;
    // The user spoke when the trace began, before any retrieval or guard that ran ahead of the model.
    const asked = { node, atMs: this.#traces.has(trace) ? span.startMs : trace.startMs };
    this.#traces.add(trace);
    const input: Item[] = [];
    for (const id of span.input ?? []) {
      for (const item of this.#itemsOf(id)) {
        if (item.type !== "text" || item.role !== "system") input.push(item);
        else if (thread === this.#outer && !this.#prompts.has(item.key)) {
          this.#prompts.add(item.key);
          this.entries.push({ ...item, ...asked });
        }
      }
    }
    this.#addInput(thread, input, asked);
    if (isModelCall) this.entries.push({ type: "model", node, atMs: span.startMs });
    const output = (span.output ?? []).flatMap((id) => this.#itemsOf(id));
    this.#follow(output, (item) => this.#append(thread, item, { node, atMs: span.endMs }));
  }
}
