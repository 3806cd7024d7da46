/**
 * Even a call of the main thread is told things that the user never wrote: a summary of the history, a template around
 * the question, or notes from an earlier stage. This tells those from the user's own words, and finds the answer that
 * the user got where it is not the model's text.
 */
import { textOf } from "../../collector/json.js";
import { type Contents, wordsOfParts } from "../contents.js";
import type { Exchange } from "../exchanges.js";
import { groupBy, type SpanNode, type Trace, threadOf } from "../tree.js";
import { requestOf } from "./calls.js";
import { isData, plainWords, quotes } from "./wording.js";

/** Less than this is a label, such as "New task:", and is left on. */
const TEMPLATE_CHARS = 40;
/** A shorter output turns up in a user's message by chance. */
const BORROWED_CHARS = 20;
const RECENT_ASIDES = 8;

/** Where a text stands in the input of a call. */
export interface Position {
  role: string;
  isFirst: boolean;
  isLast: boolean;
  hasHistory: boolean;
}

/** An excerpt that ends in the middle of a line is a span's shortened copy of the text, and no question inside it. */
function wraps(text: string, inner: string): boolean {
  const at = inner.trim() ? text.lastIndexOf(inner.trim()) : -1;
  return (
    at >= 0 && text.trim() !== inner.trim() && /^[ \t]*(?:$|[\r\n"'`<\]])/.test(text.slice(at + inner.trim().length))
  );
}

export class OwnWords {
  #asides: { output: string; input: string; isSide: boolean }[] = [];
  /** The user's latest message, and the call that first had it. */
  #turn: { text: string; node: SpanNode } | undefined;
  /** What the main thread's latest call gave. */
  #draft = "";
  readonly #closing: Set<Exchange | undefined>;
  readonly #tools: Map<string, SpanNode[]>;

  constructor(
    exchanges: Exchange[],
    nodes: SpanNode[],
    private readonly contents: Contents,
  ) {
    const inRequests = exchanges.filter(({ node }) => node.request && threadOf(node) === "main");
    const requests = groupBy(inRequests, ({ node }) => node.trace.id + node.request?.span.spanId);
    this.#closing = new Set([...requests.values()].map((members) => members.at(-1)));
    this.#tools = groupBy(
      nodes.filter(({ span }) => span.kind === "tool"),
      ({ trace }) => trace.id,
    );
  }

  /** Takes note of an exchange's output, which a later prompt may hold. */
  see({ node }: Exchange): void {
    const output = this.contents.text(node.span.output);
    if (threadOf(node) === "main") this.#draft = output;
    if (threadOf(node) === "main" || output.length < BORROWED_CHARS) return;
    const input = this.contents.text(node.span.input?.slice(-2));
    this.#asides = [...this.#asides.slice(1 - RECENT_ASIDES), { output, input, isSide: threadOf(node) === "side" }];
  }

  #isBorrowed(text: string, role: string): boolean {
    const sources = this.#asides.filter(({ input, isSide }) => (isSide || role === "user") && !input.includes(text));
    const words = sources.length ? plainWords(text) : "";
    return sources.some(({ output }) => quotes(words, output));
  }

  #isOpen(trace: Trace): boolean {
    return this.#turn?.node.trace === trace;
  }

  /** For a text that the main thread has not had before: what the user wrote of it, or undefined if nothing. */
  read(text: string, node: SpanNode, position: Position): string | undefined {
    const { role, isFirst } = position;
    if (role !== "user") return (role === "system" && isFirst) || !this.#isBorrowed(text, role) ? text : undefined;
    const own = this.#usersPart(text, node, position);
    if (own !== undefined && position.isLast) this.#turn = { text: own, node };
    return own;
  }

  #usersPart(text: string, node: SpanNode, { isLast, hasHistory }: Position): string | undefined {
    const isBorrowed = this.#isBorrowed(text, "user");
    if (isBorrowed && !isLast) return undefined;
    const { question = "" } = node.request ? requestOf(node.request, this.contents) : {};
    const turn = this.#turn;
    if (turn && this.#isOpen(node.trace) && turn.node !== node) {
      // A later stage of one request is given the question again, inside its own prompt.
      const isOtherStage = turn.node.span.input?.[0] !== node.span.input?.[0];
      const isRestated =
        !hasHistory && ((turn.text === question && wraps(text, question)) || (isOtherStage && wraps(text, turn.text)));
      const holdsDraft = !hasHistory && this.#draft.length >= BORROWED_CHARS && quotes(plainWords(text), this.#draft);
      return isRestated || ((isBorrowed || holdsDraft) && isOtherStage) ? undefined : text;
    }
    const isTemplate = wraps(text, question) && text.length - question.length > TEMPLATE_CHARS;
    return question && isLast && (isTemplate || isBorrowed) ? question : text;
  }

  /** What the request returned, if it is a part of this last call's text, or was given through a tool. */
  answerOf(exchange: Exchange): string | undefined {
    const { request, span, trace } = exchange.node;
    if (!request || !this.#closing.has(exchange)) return undefined;
    const answer = requestOf(request, this.contents).answer.trim();
    const given = this.contents.parts(span.output);
    const text = wordsOfParts(given).trim();
    if (!answer || answer === text) return undefined;
    if (!given.some((part) => part.type === "tool_call")) {
      const at = text.lastIndexOf(answer);
      const isLabelled = /(?::|\]\]|>|\n)\s*$/.test(text.slice(Math.max(0, at - 20), at));
      return at > 0 && isLabelled && !isData(text) && text.length - at - answer.length < TEMPLATE_CHARS
        ? answer
        : undefined;
    }
    const ran = this.#tools.get(trace.id)?.filter((tool) => tool.span.startMs >= span.startMs) ?? [];
    const values = [...given, ...ran.flatMap((tool) => this.contents.parts(tool.span.output))].map((part) =>
      textOf("result" in part ? part.result : "arguments" in part ? part.arguments : ""),
    );
    return plainWords(values.join(" ")).includes(plainWords(answer)) ? answer : undefined;
  }
}
