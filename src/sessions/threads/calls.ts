/** What the shape of a session is judged on: a short reading of each exchange, and how they refer to each other. */
import { textOf } from "../../collector/json.js";
import type { Part } from "../../schemas/records.js";
import { type Contents, wordsOfParts } from "../contents.js";
import type { Exchange } from "../exchanges.js";
import type { SpanNode } from "../tree.js";
import { asksForChore, isData, isVerdict, plainWords, quotationOf, quotes } from "./wording.js";

/** Only the end of a history is read, so that a long session takes time in proportion to its calls. */
const RECENT_MESSAGES = 24;
const VOICE_CHARS = 40;
const SPEAKERS = ["assistant", "ai", "agent", "bot", "answer", "response", "reply", "content"];

type ToolRequest = Extract<Part, { type: "tool_call" }>;

/** The question that a span around the calls took, and the answer that it returned. Either may be empty. */
export interface Request {
  question: string;
  answer: string;
}

export function requestOf({ span }: SpanNode, contents: Contents): Request {
  const asked = contents.get(span.input?.at(-1) ?? "");
  const question = asked?.role === "user" ? wordsOfParts(asked.parts) : "";
  const answered = contents.get(span.output?.at(-1) ?? "");
  // An agent may hand a tool's result straight to the user.
  const result = answered?.parts.find((part) => part.type === "tool_result" && !part.isError);
  const answer = answered?.role === "assistant" ? wordsOfParts(answered.parts) : "";
  return {
    question: isData(question) ? "" : question,
    answer: result?.type === "tool_result" && typeof result.result === "string" ? result.result : answer,
  };
}

export class Call {
  readonly node: SpanNode;
  /** The system prompts. */
  readonly prompts: string[] = [];
  /** The latest texts of the input, oldest first. */
  readonly texts: { role: string; text: string }[] = [];
  /** The ids, or else the names, of the tool calls whose results it was given. */
  readonly results: string[] = [];
  readonly requested: ToolRequest[];
  readonly toolsOffered: number;
  /** Equal for the calls of one agent, unless its prompt changes. */
  readonly voice: string;
  /** The last user message. */
  asked = "";
  answer: string;
  /** Of the span around it. */
  request: Request = { question: "", answer: "" };
  hasHistory = false;
  endsWithUser = false;
  /** The call that gave the last answer in this one's history. */
  follows: Call | undefined;
  /** Later calls that resend its answer as history. */
  readonly heardBy: Call[] = [];
  /** The call that was given the results of its tools. */
  resumedBy: Call | undefined;
  /** A span shows that a tool which it asked for was run. */
  isRun = false;
  #words: string | undefined;

  constructor(
    { node }: Exchange,
    readonly index: number,
    contents: Contents,
  ) {
    this.node = node;
    const { input = [], output, shared } = node.span;
    let start = 0;
    while (contents.get(input[start] ?? "")?.role === "system") start++;
    for (const id of [...input.slice(0, start), ...input.slice(Math.max(start, input.length - RECENT_MESSAGES))]) {
      const { role = "", parts = [] } = contents.get(id) ?? {};
      this.#read(role, parts);
    }
    const given = contents.parts(output);
    this.answer = wordsOfParts(given);
    this.requested = given.filter((part) => part.type === "tool_call");
    this.toolsOffered = contents.shared(shared).reduce((most, { tools = [] }) => Math.max(most, tools.length), 0);
    const opening = contents.text(input.slice(start, start + 1)).slice(0, VOICE_CHARS);
    this.voice = this.prompts.join("\n") || `\0${this.toolsOffered}${node.agent}${opening}`;
  }

  #read(role: string, parts: Part[]): void {
    const text = wordsOfParts(parts);
    if (role === "system") {
      this.prompts.push(text);
      return;
    }
    for (const part of parts) if (part.type === "tool_result") this.results.push(part.id || part.name);
    if (text) this.texts.push({ role, text });
    if (text && role === "user") this.asked = text;
    this.hasHistory ||= role === "assistant";
    this.endsWithUser = role === "user" && text !== "";
  }

  /** All that it was told, as plain words. */
  get words(): string {
    this.#words ??= plainWords([...this.prompts, ...this.texts.map(({ text }) => text)].join("\n"));
    return this.#words;
  }

  /** Its text, and the arguments of the tools that it asked for. */
  get given(): string {
    return [this.answer, ...this.requested.map((call) => textOf(call.arguments))].join(" ");
  }

  /** Without a system prompt, the instruction is in the user's place. */
  get hasChorePrompt(): boolean {
    return this.prompts.length ? this.prompts.some(asksForChore) : !this.hasHistory && asksForChore(this.asked);
  }

  /** One tool that is never run is only a way to get JSON. */
  get givesVerdict(): boolean {
    if (!this.requested.length) return isVerdict(this.answer);
    return this.toolsOffered <= 1 && this.requested.length === 1 && !this.resumedBy && !this.isRun;
  }

  get usesTools(): boolean {
    if (this.requested.length) return !this.givesVerdict;
    return this.toolsOffered > 1 || (this.toolsOffered === 1 && (this.answer !== "" || this.results.length > 0));
  }

  /** How many signs there are that it works on the conversation, and is no part of it: 0, 1 or 2. */
  get choreSigns(): number {
    return Number(this.hasChorePrompt) + Number(this.givesVerdict);
  }

  /** The prompts may differ further on, where an application puts the date or what it has retrieved. */
  opensLike(other: Call): boolean {
    return this.voice.slice(0, VOICE_CHARS) === other.voice.slice(0, VOICE_CHARS);
  }

  /** Whether one's user message is the other's, or holds it. */
  sharesQuestion(other: Call): boolean {
    if (this.asked === other.asked) return this.asked !== "";
    return quotes(plainWords(this.asked), other.asked) || quotes(plainWords(other.asked), this.asked);
  }

  /** It quotes the other's answer as a transcript does: after the speaker's name, or from outside the request. */
  hasTranscriptOf(other: Call): boolean {
    const answer = quotationOf(other.answer).trim();
    if (!answer || this.hasHistory) return false;
    const hasSpeaker = SPEAKERS.some((speaker) => this.words.includes(` ${speaker} ${answer}`));
    if (other.node.trace === this.node.trace) return hasSpeaker;
    // In another trace, a transcript that goes on may be an agent's way to send its history.
    return this.words.endsWith(plainWords(other.answer)) && (hasSpeaker || quotes(this.words, other.asked));
  }
}

/** It was given the answer to the question and not the question, as a translator or an editor is. */
function rewordsAnswerTo(question: string, call: Call, calls: Call[]): boolean {
  const draft = calls[call.index - 1];
  if (draft?.node.trace !== call.node.trace || !draft.asked.includes(question)) return false;
  return quotes(call.words, draft.answer) && !quotes(call.words, question);
}

/** Fills in `follows`, `heardBy`, `resumedBy` and `isRun`. */
export function linkCalls(calls: Call[], nodes: SpanNode[]): void {
  const ran = new Set(nodes.map(({ span }) => span.toolName));
  const byAnswer = new Map<string, Call[]>();
  const byRequest = new Map<string, Call>();
  for (const call of calls) {
    for (const key of call.results) {
      const requester = byRequest.get(key);
      if (requester) requester.resumedBy ??= call;
    }
    let question = "";
    for (const { role, text } of call.texts) {
      if (role === "user") question = text.trim();
      // A summary may be resent in the assistant's name too, but not after the message that it answered.
      if (role !== "assistant" || !question) continue;
      const speaker = byAnswer
        .get(text.trim())
        ?.findLast((one) => !one.asked || one.asked.includes(question) || rewordsAnswerTo(question, one, calls));
      if (speaker && speaker.heardBy.length < RECENT_MESSAGES) speaker.heardBy.push(call);
      call.follows = speaker;
    }
    call.isRun = call.requested.some(({ name }) => ran.has(name));
    const answer = call.answer.trim();
    if (answer) byAnswer.set(answer, [...(byAnswer.get(answer)?.slice(-RECENT_MESSAGES) ?? []), call]);
    for (const { id, name } of call.requested) byRequest.set(id || name, call);
  }
}
