import type { TimelineSpan } from "../../../schemas/api/sessions.js";
import { msOf } from "../../text/times.js";

export interface SpanRow {
  span: TimelineSpan;
  depth: number;
  /** Where the bar starts and how long it is, as shares of its trace. */
  offset: number;
  length: number;
}

/** Parents before their children, siblings in the order given. Orphans and spans in a cycle become roots. */
function depthFirst(spans: TimelineSpan[]): { span: TimelineSpan; depth: number }[] {
  const ids = new Set(spans.map((span) => span.spanId));
  const children = Map.groupBy(spans, (span) => span.parentSpanId);
  const depths = new Map<TimelineSpan, number>();
  for (const root of [...spans.filter((span) => !ids.has(span.parentSpanId)), ...spans]) {
    const stack = [{ span: root, depth: 0 }];
    for (let top = stack.pop(); top; top = stack.pop()) {
      if (depths.has(top.span)) continue;
      depths.set(top.span, top.depth);
      for (const span of children.get(top.span.spanId)?.toReversed() ?? []) stack.push({ span, depth: top.depth + 1 });
    }
  }
  return [...depths].map(([span, depth]) => ({ span, depth }));
}

/** Each trace has its own scale: on the session's, the waits between turns would shrink every bar to a dot. */
export function spanRows(spans: TimelineSpan[]): SpanRow[] {
  return [...Map.groupBy(spans, (span) => span.traceId).values()].flatMap((trace) => {
    const startMs = trace.reduce((first, span) => Math.min(first, msOf(span.startedAt)), Infinity);
    const totalMs = trace.reduce((last, span) => Math.max(last, msOf(span.startedAt) - startMs + span.durationMs), 1);
    return depthFirst(trace).map(({ span, depth }) => ({
      span,
      depth,
      offset: (msOf(span.startedAt) - startMs) / totalMs,
      length: span.durationMs / totalMs,
    }));
  });
}
