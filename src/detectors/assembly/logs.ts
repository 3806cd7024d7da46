/** Gives each span what its log records say of it. The span's own attributes win. */
import type { CallFacts, LogRecord, MessageId, SpanRecord } from "../../schemas/records.js";
import { byTime, compareText, groupBy, type SpanNode } from "./tree.js";

const CALL_FACTS: (keyof CallFacts)[] = [
  "provider",
  "requestModel",
  "responseModel",
  "promptName",
  "promptVersion",
  "finishReason",
  "inputTokens",
  "outputTokens",
  "costUsd",
];

export function fillIn<Key extends keyof SpanRecord>(span: SpanRecord, from: Pick<SpanRecord, Key>, keys: Key[]): void {
  for (const key of keys) if (span[key] === undefined) span[key] = from[key];
}

export const byLogOrder = (a: LogRecord, b: LogRecord): number =>
  a.startMs - b.startMs ||
  (a.arrival?.[0] ?? 0) - (b.arrival?.[0] ?? 0) ||
  (a.arrival?.[1] ?? 0) - (b.arrival?.[1] ?? 0) ||
  compareText(a.id, b.id);

/** Those of `ids` that the last call also had come first, in that call's order. */
function continuing(history: MessageId[], ids: MessageId[]): MessageId[] {
  const places = groupBy(history.entries(), ([, id]) => id);
  const placed = ids.map((id) => ({ id, place: places.get(id)?.shift()?.[0] ?? history.length }));
  return placed.sort((a, b) => a.place - b.place).map(({ id }) => id);
}

export function joinLogs(nodes: SpanNode[]): void {
  let history: MessageId[] = [];
  for (const { span, logs } of nodes.filter((node) => node.logs.length).sort((a, b) => byTime(a.span, b.span))) {
    logs.sort(byLogOrder);
    const inputs = logs.filter((log) => log.input);
    let input = inputs.flatMap((log) => log.input ?? []);
    // Records with one timestamp that came in different requests may have overtaken each other.
    const isInDoubt = inputs.some((log, index) => {
      const before = inputs[index - 1];
      return before?.startMs === log.startMs && (before.arrival?.[1] ?? 0) + 1 !== log.arrival?.[1];
    });
    if (isInDoubt) input = continuing(history, input);
    const output = logs.flatMap((log) => log.output ?? []);
    history = [...input, ...output];
    // Some libraries keep only the system prompt on the span.
    if (input.length > (span.input?.length ?? 0)) {
      const logged = new Set(input);
      span.input = [...(span.input ?? []).filter((id) => !logged.has(id)), ...input];
    }
    if (output.length) span.output ??= output;
    span.shared = [...(span.shared ?? []), ...logs.flatMap((log) => log.shared ?? [])];
    for (const log of logs) fillIn(span, log, CALL_FACTS);
  }
}
