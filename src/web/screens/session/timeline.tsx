import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { TimelineSpan } from "../../../schemas/api/sessions.js";
import type { OccurrenceReply } from "../../../schemas/api/signals.js";
import type { Session } from "../../../schemas/session.js";
import { Loaded } from "../../components/states.js";
import { hereWith } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { count } from "../../text/numbers.js";
import { clockWithSeconds, span as length } from "../../text/times.js";
import { spanRows } from "./span-tree.js";

const PAGE = 300;
const DEEPEST_INDENT = 8;

const keyOf = ({ traceId, spanId }: { traceId: string; spanId: string }): string => `${traceId}/${spanId}`;

/** The step that each span made, or else the first step of its trace. A model call opens at what it said. */
function stepFinder({
  messages,
  asides,
  toolCalls,
  retrievals,
  modelCalls,
}: Session): (span: TimelineSpan) => number | undefined {
  const said = [...messages, ...asides].filter(({ role }) => role === "assistant");
  const ofSpan = new Map([...modelCalls, ...said, ...retrievals, ...toolCalls].map((step) => [keyOf(step), step.seq]));
  const latestFirst = [...messages, ...toolCalls, ...modelCalls].sort((a, b) => b.seq - a.seq);
  const ofTrace = new Map(latestFirst.map((step) => [step.traceId, step.seq]));
  return (span) => ofSpan.get(keyOf(span)) ?? ofTrace.get(span.traceId);
}

interface TimelineProps {
  session: Session;
  occurrences: OccurrenceReply[];
}

function Waterfall({ spans, session, occurrences }: TimelineProps & { spans: TimelineSpan[] }): VNode {
  const stepOf = useMemo(() => stepFinder(session), [session]);
  const rows = useMemo(() => spanRows(spans), [spans]);
  const [limit, setLimit] = useState(PAGE);
  const matching = new Set(occurrences.filter(({ seq }) => seq !== null).map(keyOf));
  const [isFromStart, setFromStart] = useState(false);
  const match = rows.findIndex(({ span }) => matching.has(keyOf(span)));
  // A match beyond the first page starts the list, with the spans of its trace that came just before it.
  const traceStart = rows.findIndex(({ span }) => span.traceId === rows[match]?.span.traceId);
  const from = isFromStart || match < PAGE ? 0 : Math.max(traceStart, match - PAGE / 2);
  const traces = Map.groupBy(rows.slice(from, from + limit), (row) => row.span.traceId);
  return (
    <>
      {from > 0 && (
        <p class="card-body">
          <button type="button" class="link" onClick={() => setFromStart(true)}>
            Go to the start ({count(from)} earlier spans)
          </button>
        </p>
      )}
      <table class="waterfall" aria-label="Spans">
        <colgroup>
          <col class="col-span" />
          <col />
          <col class="col-length" />
        </colgroup>
        {[...traces].map(([traceId, trace]) => (
          <tbody key={traceId}>
            <tr>
              <th scope="rowgroup" colSpan={3} class="one-line">
                {trace[0] && clockWithSeconds(trace[0].span.startedAt)} <span class="mono">trace {traceId}</span>
              </th>
            </tr>
            {trace.map(({ span, depth, offset, length: share }) => (
              <tr key={span.spanId} class={matching.has(keyOf(span)) ? "marked" : undefined}>
                <td title={`${span.name} · span ${span.spanId}`}>
                  <div class="span-name" style={{ "--depth": Math.min(depth, DEEPEST_INDENT) }}>
                    <a class="row-link one-line" href={hereWith({ view: undefined, step: stepOf(span)?.toString() })}>
                      {span.name}
                    </a>
                    {span.failed && <span class="badge tone-bad">Failed</span>}
                    {matching.has(keyOf(span)) && <span class="badge tone-warn">Match</span>}
                  </div>
                </td>
                <td>
                  <div
                    class="span-bar"
                    data-kind={span.failed ? "failed" : span.kind}
                    style={{ marginLeft: `${offset * 100}%`, width: `${share * 100}%` }}
                  />
                </td>
                <td class="number muted">{length(span.durationMs)}</td>
              </tr>
            ))}
          </tbody>
        ))}
      </table>
      <p class="card-foot">
        Each trace is drawn to its own scale.{" "}
        {from + limit < rows.length && (
          <button type="button" class="link" onClick={() => setLimit(limit * 2)}>
            Show more spans ({count(rows.length - from - limit)} left)
          </button>
        )}
      </p>
    </>
  );
}

export function Timeline({ id, ...rest }: TimelineProps & { id: string }): VNode {
  const query = useQuery("getSessionSpans", { id }, { refreshMs: 0 });
  return <Loaded query={query}>{({ spans }) => <Waterfall spans={spans} {...rest} />}</Loaded>;
}
