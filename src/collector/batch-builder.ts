/** Turns the decoded records of one request into a batch. */
import type { Config } from "../schemas/config/index.js";
import type { Batch, LogRecord, MessageId, SpanRecord } from "../schemas/records.js";
import { Thread } from "../schemas/session.js";
import { callFactsOf, idOf, labelOf } from "./call-facts.js";
import { type ContentCache, digest, type Stored, shortId } from "./content/content-cache.js";
import {
  conversationContent,
  noContent,
  type RecordContent,
  retrievalContent,
  toolContent,
  workflowContent,
} from "./content/record-content.js";
import { isGenAiEvent } from "./dialects/genai-events.js";
import type { Described, DialectReader } from "./dialects/reader.js";
import { failureOf } from "./failure.js";
import { shorten } from "./json.js";
import { keptAttributes } from "./kept-attributes.js";
import { MAX_ATTRIBUTE_CHARS, MAX_DISTINCT_MESSAGES, MAX_MESSAGE_REFERENCES, TooLargeError } from "./limits.js";
import type { Attributes, RawLog, RawSpan, Value } from "./otlp/raw.js";
import type { Redactor } from "./redaction/redactor.js";

export interface Tools {
  config: Config;
  redactor: Redactor;
  reader: DialectReader;
  cache: ContentCache;
}

/** Why a record was refused. The exporter and `signals status` show these words. */
const REJECTIONS = {
  unreadable: "not a readable OTLP record",
  badId: "invalid trace or span id",
  unfinished: "span has no end time",
  judge: "made by a Signals judge",
  unlinked: "GenAI event has no trace id or session id",
} as const;

const TRACE_ID = /^(?!0+$)[0-9a-f]{32}$/;
const SPAN_ID = /^(?!0+$)[0-9a-f]{16}$/;
const NO_PARENT = /^0*$/;
const JUDGE_ATTRIBUTE = "signals.judge";
const UNTIMED_ATTRIBUTE = "signals.untimed";

interface Resource {
  attributes: Attributes;
  known: Attributes;
  stored: Stored[];
}

type Common = Omit<LogRecord, "id" | "spanId" | "traceId">;

export class BatchBuilder {
  readonly batch: Batch;
  readonly #logsSeen = new Map<string, number>();
  #resource: Resource | undefined;
  #references = 0;

  constructor(
    private readonly tools: Tools,
    receivedAtMs: number,
  ) {
    this.batch = { receivedAtMs, spans: [], logs: [], messages: new Map(), rejected: {} };
  }

  reject(reason: keyof typeof REJECTIONS): void {
    const { rejected } = this.batch;
    rejected[REJECTIONS[reason]] = (rejected[REJECTIONS[reason]] ?? 0) + 1;
  }

  addSpan(span: RawSpan): void {
    const isRoot = NO_PARENT.test(span.parentSpanId) || span.parentSpanId === span.spanId;
    if (!TRACE_ID.test(span.traceId) || !SPAN_ID.test(span.spanId) || !(isRoot || SPAN_ID.test(span.parentSpanId))) {
      this.reject("badId");
    } else if (span.startMs && !span.endMs) this.reject("unfinished");
    else this.#addValidSpan(span, isRoot);
  }

  #addValidSpan(span: RawSpan, isRoot: boolean): void {
    const { cache, config, reader, redactor } = this.tools;
    const resource = this.#resourceOf(span.resource);
    const described = reader.describe(span, resource.known);
    const { facts } = described;
    if (facts.isNoise) return;
    const kind = facts.kind ?? "other";
    const isOuter = isRoot || kind === "agent";
    const toolName =
      kind === "tool"
        ? (labelOf(facts.toolName) ?? span.name.replace(/^(?:execute_tool|tools\/call) /, ""))
        : undefined;
    const toolCallId = kind === "tool" ? labelOf(facts.toolCallId) : undefined;
    const responseId = kind === "model" ? labelOf(facts.responseId) : undefined;
    let content = noContent();
    if (toolName !== undefined) content = toolContent(cache, facts, toolCallId ?? "", toolName);
    else if (kind === "retrieval") content = retrievalContent(cache, facts);
    else if (kind === "model" || isOuter || facts.wrapsCalls) content = conversationContent(cache, facts);
    else if (facts.purpose === "workflow") content = workflowContent(cache, facts);
    if (this.#isJudge(span, content)) {
      this.reject("judge");
      return;
    }
    // A trace whose root never comes still needs its resource.
    if (isOuter || kind === "model") content.shared.push(...resource.stored);
    const endMs = span.endMs || this.batch.receivedAtMs;
    const startMs = span.startMs || endMs;
    const failure = failureOf(span, facts, config.controlFlowErrors);
    const cohorts = this.#cohortsOf(span.attributes);
    const agent = labelOf(facts.agent);
    const thread = labelOf(facts.thread)?.trim().toLowerCase();
    const own = {
      traceId: span.traceId,
      spanId: span.spanId,
      parentSpanId: isRoot ? undefined : span.parentSpanId,
      name: cache.name(span.name),
      kind,
      scope: kind === "other" && span.scope ? cache.name(span.scope) : undefined,
      agent: agent && cache.name(agent),
      thread: thread ? Thread.safeParse(thread).data : undefined,
      purpose: facts.purpose,
      untimed: !span.endMs || span.attributes.get(UNTIMED_ATTRIBUTE) === true ? true : undefined,
      failed: failure || content.isError ? true : undefined,
      error: failure?.message ? redactor.text(shorten(failure.message, MAX_ATTRIBUTE_CHARS)) : undefined,
      errorType: failure?.type ? cache.name(failure.type) : undefined,
      responseId: responseId && shortId(responseId),
      toolName: toolName && cache.name(toolName),
      toolCallId: toolCallId && cache.name(toolCallId),
      attributes: keptAttributes(isOuter ? new Map([...cohorts, ...span.attributes]) : cohorts, reader, redactor),
    } satisfies Partial<SpanRecord>;
    // Several times as fast as a spread.
    this.batch.spans.push(
      Object.assign(own, this.#common(described, content, span.cut, startMs, Math.max(startMs, endMs))),
    );
  }

  /** An application's ordinary logs come through the same exporter. They are accepted and dropped. */
  addLog(log: RawLog, index: number): void {
    if (!isGenAiEvent(log)) {
      this.batch.droppedLogs = (this.batch.droppedLogs ?? 0) + 1;
      return;
    }
    const { cache, reader } = this.tools;
    const described = reader.describe({ ...log, events: [log] }, this.#resourceOf(log.resource).known);
    const content = conversationContent(cache, described.facts);
    const hasTrace = TRACE_ID.test(log.traceId);
    if (this.#isJudge(log, content)) this.reject("judge");
    else if (!hasTrace && !described.facts.sessionId) this.reject("unlinked");
    else {
      const common = this.#common(described, content, log.cut, log.timeMs, log.timeMs);
      const spanId = SPAN_ID.test(log.spanId) ? log.spanId : "";
      // A conversation can hold the same message twice, and both are logged with one timestamp.
      const key = JSON.stringify([log.traceId, spanId, common]);
      const nth = (this.#logsSeen.get(key) ?? 0) + 1;
      this.#logsSeen.set(key, nth);
      // Feedback is often logged outside any trace. A trace of its own takes it to its session.
      const traceId = hasTrace ? log.traceId : Buffer.from(digest(key), "base64url").toString("hex", 0, 16);
      this.batch.logs.push({
        id: shortId(key + nth),
        traceId,
        spanId,
        ...common,
        arrival: [this.batch.receivedAtMs, index],
      });
    }
  }

  #isJudge(record: RawSpan | RawLog, content: RecordContent): boolean {
    const tag = record.attributes.get(JUDGE_ATTRIBUTE) ?? record.resource.get(JUDGE_ATTRIBUTE);
    return (Boolean(tag) && tag !== "false") || content.input[0]?.isJudgePrompt === true;
  }

  #cohortsOf(attributes: Attributes): [string, Value][] {
    return this.tools.config.attributes.cohorts.map((key) => [key, attributes.get(key) ?? null]);
  }

  #resourceOf(attributes: Attributes): Resource {
    if (this.#resource?.attributes === attributes) return this.#resource;
    const { reader, redactor } = this.tools;
    const kept = keptAttributes(new Map([...this.#cohortsOf(attributes), ...attributes]), reader, redactor);
    const body = JSON.stringify({ resource: kept });
    const stored = kept ? [{ id: shortId(body), body, cut: false }] : [];
    this.#resource = { attributes, known: reader.labelsAmong(attributes), stored };
    return this.#resource;
  }

  #common(
    { dialect, facts, scores }: Described,
    content: RecordContent,
    isCut: boolean,
    startMs: number,
    endMs: number,
  ): Common {
    facts.finishReason ??= content.finishReason;
    const { cache, redactor } = this.tools;
    const named = [...scores].map(([name, { value }]) => [cache.name(name), value]);
    const comments = [...scores]
      .filter(([, { comment }]) => comment)
      .map(([name, { comment }]) => [cache.name(name), redactor.text(shorten(comment, MAX_ATTRIBUTE_CHARS))]);
    const [sessionId, userId] = [idOf(facts.sessionId), idOf(facts.userId)];
    const common: Common = {
      dialect,
      startMs,
      endMs,
      sessionId: sessionId && redactor.text(sessionId),
      userId: userId && redactor.userId(userId),
      service: labelOf(facts.service),
      environment: labelOf(facts.environment),
      release: labelOf(facts.release),
      input: this.#name(content.input, content),
      output: this.#name(content.output, content),
      shared: this.#name(content.shared, content),
      scores: named.length ? Object.fromEntries(named) : undefined,
      comments: comments.length ? Object.fromEntries(comments) : undefined,
      cut: isCut || content.cut || undefined,
    };
    return Object.assign(common, callFactsOf(facts, Math.min(startMs, this.batch.receivedAtMs)));
  }

  /** Adds the messages to the batch, and gives their ids. */
  #name(stored: Stored[], content: RecordContent): MessageId[] | undefined {
    if (!stored.length) return undefined;
    const { messages } = this.batch;
    const ids = stored.map(({ id, body, cut }) => {
      messages.set(id, body);
      content.cut ||= cut;
      return id;
    });
    this.#references += ids.length;
    if (messages.size > MAX_DISTINCT_MESSAGES) throw new TooLargeError(`${MAX_DISTINCT_MESSAGES} distinct messages`);
    if (this.#references > MAX_MESSAGE_REFERENCES) throw new TooLargeError(`${MAX_MESSAGE_REFERENCES} messages`);
    return ids;
  }
}
