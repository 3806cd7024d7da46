/** Merges the messages of every exchange into lines of talk, without the history that each resends. */
import type { Json } from "../schemas/records.js";
import { Alignment } from "./alignment.js";
import type { Contents } from "./contents.js";
import type { Exchange } from "./exchanges.js";
import { type Item, Items, isAssistant, isSaid, type Result, type Said, type Text } from "./items.js";
import { OwnWords } from "./threads/own-words.js";
import { plainWords, quotes } from "./threads/wording.js";
import { type Place, type SpanNode, type Trace, threadOf } from "./tree.js";

interface Placed {
  node: SpanNode;
  atMs: number;
  /** In place of the node's. */
  place?: Place;
}

export interface CallEntry extends Placed {
  type: "call";
  id: string;
  name: string;
  arguments: Json;
  result?: Result;
}

export type Entry = CallEntry | (Placed & { type: "text"; role: string; text: string }) | (Placed & { type: "model" });

/** Of the calls that share an id, or have none, this many can wait for their results at once. */
const MAX_PARALLEL_CALLS = 256;
const APPLICATIONS_TEXT: Place = { thread: "side", reason: "The application wrote it into the prompt." };

/** One line of talk: the user's with the agent, or that of one sub-agent or one kind of side call. */
class Line {
  readonly alignment = new Alignment();
  /** By place in the alignment. */
  readonly entries: Entry[] = [];
  readonly prompts = new Set<number>();
  lastAnswer = -1;

  has({ key }: Said): boolean {
    return this.alignment.find(key, -1, 1) !== undefined;
  }
}

export class Conversation {
  readonly entries: Entry[] = [];
  readonly #main = new Line();
  readonly #asides = new Map<string, Line>();
  readonly #items: Items;
  readonly #ownWords: OwnWords;
  /** By key: what a text in the main thread's input stands for. Null if the user had no part in it. */
  readonly #readings = new Map<number, Text | null>();
  readonly #traces = new Set<Trace>();
  readonly #latestCalls = new Map<string, CallEntry>();
  /** How many entries there were after the main thread's latest exchange. */
  #mainEnd = 0;

  constructor(
    exchanges: Exchange[],
    nodes: SpanNode[],
    private readonly contents: Contents,
  ) {
    this.#items = new Items(contents);
    this.#ownWords = new OwnWords(exchanges, nodes, contents);
    for (const exchange of exchanges) {
      if (threadOf(exchange.node) === "main") this.#addMain(exchange);
      else this.#addAside(exchange);
      this.#ownWords.see(exchange);
    }
  }

  #append(line: Line, said: Said, { node, atMs }: Placed): Entry {
    const entry: Entry =
      said.type === "text"
        ? { type: "text", node, atMs, role: said.role, text: said.text }
        : { type: "call", node, atMs, id: said.id, name: said.name, arguments: said.arguments, result: undefined };
    const place = line.alignment.add(said.key);
    line.entries.push(entry);
    if (isAssistant(said)) line.lastAnswer = place;
    this.entries.push(entry);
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
      if (call && (!call.result || (item.isError && !call.result.isError && latest.includes(call)))) call.result = item;
    }
  }

  #addInput(line: Line, items: Item[], placed: Placed): void {
    const said = items.filter(isSaid);
    // The head is history, and the tail is what the user added since the last answer.
    const headLength = said.findLastIndex(isAssistant) + 1;
    const places = line.alignment.match(said.slice(0, headLength).map((item) => item.key));
    const lastSeen = places.findLastIndex((place) => place !== undefined);
    const seenLength = line.entries.length;
    const continuesHistory = headLength > 0 && lastSeen === headLength - 1;
    let after = places[lastSeen] ?? -1;
    const tailPlaces = headLength ? [] : line.alignment.match(said.map((item) => item.key));
    let index = -1;
    this.#follow(items, (item) => {
      index++;
      if (index <= lastSeen) {
        // Anything unseen among seen history was rewritten or injected, as a summary is.
        const place = places[index];
        return place === undefined ? undefined : line.entries[place];
      }
      const place = index < headLength ? undefined : (tailPlaces[index] ?? line.alignment.find(item.key, after, 1));
      const seen = place !== undefined && place < seenLength ? line.entries[place] : undefined;
      // The same words at the end of a later trace's input, with no history to place them, are the user repeating them.
      const isFollowed = !headLength && index < said.length - 1;
      const isSame =
        continuesHistory || isFollowed || seen?.node.trace === placed.node.trace || (place ?? 0) > line.lastAnswer;
      if (!seen || !isSame) return this.#append(line, item, placed);
      after = place ?? after;
      return seen;
    });
  }

  #inputOf({ span }: SpanNode): Item[] {
    const items: Item[] = [];
    for (const id of span.input ?? []) for (const item of this.#items.of(id)) items.push(item);
    const last = items.at(-1);
    if (!last || !isSaid(last) || !this.contents.get(span.input?.at(-1) ?? "")?.cut) return items;
    // The SDK cut this message short. If it is one that was seen before, its start is nothing new.
    const isOld = (entry: Entry): boolean =>
      last.type === "text" && entry.type === "text" && entry.role === last.role && entry.text.startsWith(last.text);
    return last.type === "call" || this.#main.entries.some(isOld) ? items.slice(0, -1) : items;
  }

  #addPromptsAndInput(line: Line, items: Item[], placed: Placed): void {
    const input: Item[] = [];
    for (const item of items) {
      if (item.type !== "text" || item.role !== "system") input.push(item);
      else if (!line.prompts.has(item.key)) {
        line.prompts.add(item.key);
        this.entries.push({ ...item, ...placed });
      }
    }
    this.#addInput(line, input, placed);
  }

  #outputOf({ span }: SpanNode): Item[] {
    return (span.output ?? []).flatMap((id) => this.#items.of(id));
  }

  /** Parts an input into the conversation and what the application has added to it for the first time. */
  #readInput(node: SpanNode): { own: Item[]; added: Text[] } {
    const items = this.#inputOf(node);
    const added: Text[] = [];
    const own: Item[] = [];
    for (const [index, item] of items.entries()) {
      let reading = item.type === "text" ? this.#readings.get(item.key) : item;
      if (reading === undefined && item.type === "text") {
        const position = {
          role: item.role,
          isFirst: index === 0,
          isLast: index === items.length - 1,
          hasHistory: items.some(isAssistant),
        };
        const text = this.#ownWords.read(item.text, node, position);
        reading = text === undefined ? null : text === item.text ? item : this.#items.text(item.role, text);
        this.#readings.set(item.key, reading);
        if (reading !== item) added.push(item);
      }
      if (reading)
        own.push(reading.type === "text" && item.type === "text" && reading.key === item.key ? item : reading);
    }
    return { own, added };
  }

  /** A guardrail or a router runs ahead of the agent, but after the user's message, and belongs to that turn. */
  #moveAfterQuestion(from: number, to: number, isTraceNew: boolean): void {
    const question = this.entries.slice(to).findLast((entry) => entry.type === "text" && entry.role === "user");
    if (question?.type !== "text" || from === to) return;
    const held = this.entries.splice(from, to - from);
    const first = held.find(
      (entry) =>
        (isTraceNew && entry.node.trace === question.node.trace) ||
        (entry.type === "text" && entry.role === "user" && quotes(plainWords(entry.text), question.text)),
    );
    const start = first ? held.findIndex(({ node }) => node === first.node) : held.length;
    question.atMs = Math.min(question.atMs, first?.atMs ?? question.atMs);
    const added = this.entries.splice(from);
    for (const entry of [...held.slice(0, start), ...added, ...held.slice(start)]) this.entries.push(entry);
  }

  #addMain(exchange: Exchange): void {
    const { node, isModelCall, answeredMs } = exchange;
    const { span, trace } = node;
    const isTraceNew = !this.#traces.has(trace);
    this.#traces.add(trace);
    // The user spoke when the trace began, before any retrieval or guard that ran ahead of the model.
    const asked = { node, atMs: isTraceNew ? trace.startMs : span.startMs };
    const asidesEnd = this.entries.length;
    const { own, added } = this.#readInput(node);
    this.#addPromptsAndInput(this.#main, own, asked);
    this.#moveAfterQuestion(this.#mainEnd, asidesEnd, isTraceNew);
    for (const text of added) this.entries.push({ ...text, node, atMs: span.startMs, place: APPLICATIONS_TEXT });
    if (isModelCall) this.entries.push({ type: "model", node, atMs: span.startMs });

    const returned = this.#ownWords.answerOf(exchange);
    const answer = returned === undefined ? undefined : this.#items.text("assistant", returned);
    const output = this.#outputOf(node);
    const isThroughTool = output.some((item) => item.type === "call");
    for (const item of output)
      if (item.type === "text") this.#readings.set(item.key, (!isThroughTool && answer) || item);
    if (isThroughTool || !answer)
      this.#follow(output, (item) => this.#append(this.#main, item, { node, atMs: answeredMs }));
    if (answer) this.#append(this.#main, answer, { node, atMs: node.request?.span.endMs ?? answeredMs });
    this.#mainEnd = this.entries.length;
  }

  #addAside(exchange: Exchange): void {
    const { node, isModelCall, answeredMs } = exchange;
    const items = this.#inputOf(node);
    const [first] = items;
    const prompt = first?.type === "text" && first.role === "system" && threadOf(node) === "side" ? first.key : "";
    const key = `${threadOf(node)} ${prompt} ${node.tool?.span.spanId} ${node.tool ? "" : node.agent}`;
    const line = this.#asides.get(key) ?? new Line();
    this.#asides.set(key, line);
    // It may be handed the conversation as its history. Those messages and tool calls are the main thread's.
    const headLength = items.findLastIndex(isAssistant) + 1;
    const isOwn = (item: Item, index: number): boolean => {
      if (index >= headLength || !isSaid(item) || (item.type === "text" && item.role === "system")) return true;
      return (
        (line.has(item) && (item.type === "call" || !this.#main.has(item) || !isAssistant(item))) ||
        (threadOf(node) === "agent" && !this.#main.has(item))
      );
    };
    const placed = { node, atMs: node.span.startMs };
    this.#addPromptsAndInput(line, items.filter(isOwn), placed);
    if (isModelCall) this.entries.push({ type: "model", ...placed });
    this.#follow(this.#outputOf(node), (item) => this.#append(line, item, { node, atMs: answeredMs }));
  }
}
