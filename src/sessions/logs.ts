/** Gives each span what its log records say of it. The span's own attributes win. */
import { CALL_FACTS, type LogRecord, type MessageId, type SpanRecord } from "../schemas/records.js";
import { byTime, compareText, groupBy, type SpanNode } from "./tree.js";

export function fillIn<Key extends keyof SpanRecord>(
  span: SpanRecord,
  from: Pick<SpanRecord, Key>,
  keys: readonly Key[],
): void {
  for (const key of keys) if (span[key] === undefined) span[key] = from[key];
}

const placeOf = (log: LogRecord): number => log.arrival?.[1] ?? 0;

export const byLogOrder = (a: LogRecord, b: LogRecord): number =>
  a.startMs - b.startMs ||
  (a.arrival?.[0] ?? 0) - (b.arrival?.[0] ?? 0) ||
  placeOf(a) - placeOf(b) ||
  compareText(a.id, b.id);

/** When a request came twice, the stored records are a mix of both deliveries, but their places still run unbroken. */
function inSentOrder(logs: LogRecord[]): LogRecord[] {
  const byPlace = logs.toSorted((a, b) => a.startMs - b.startMs || placeOf(a) - placeOf(b));
  const [first] = byPlace;
  return first && byPlace.every((log, index) => placeOf(log) === placeOf(first) + index) ? byPlace : logs;
}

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
    const inputs = inSentOrder(logs.filter((log) => log.input));
    let input = inputs.flatMap((log) => log.input ?? []);
    // Records with one timestamp that came in different requests may have overtaken each other.
    const isInDoubt = inputs.some((log, index) => {
      const before = inputs[index - 1];
      return before?.startMs === log.startMs && placeOf(before) + 1 !== placeOf(log);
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
