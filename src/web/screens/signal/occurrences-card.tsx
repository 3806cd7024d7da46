import { CircleCheck } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { OccurrenceReply, SignalDetail } from "../../../schemas/api/signals.js";
import { SessionLine } from "../../components/links.js";
import { Card } from "../../components/page.js";
import { Empty, Loaded } from "../../components/states.js";
import { Ago } from "../../components/time.js";
import { screenHref, sessionHref } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { DEFAULT_SINCE, useWindow } from "../../state/window.js";
import { count } from "../../text/numbers.js";

const PAGE = 10;

function Row({ signalId, occurrence }: { signalId: string; occurrence: OccurrenceReply }): VNode {
  const { sessionKey, sessionId, userId, release, seq, summary, reason, at } = occurrence;
  return (
    <li>
      <div>
        <a
          class="row-link two-lines"
          href={sessionHref(sessionKey, { signal: signalId, step: seq?.toString() })}
          data-row
        >
          {summary || reason || "The session matched"}
        </a>
        <SessionLine id={sessionId} userId={userId} labels={[release && `release ${release}`]} />
      </div>
      <span class="muted nowrap">
        <Ago at={at} />
      </span>
    </li>
  );
}

export function OccurrencesCard({ signal }: { signal: SignalDetail }): VNode {
  const [cursors, setCursors] = useState<string[]>([]);
  const window = useWindow();
  const query = useQuery("listOccurrences", { id: signal.id, ...window, limit: PAGE, cursor: cursors.at(-1) });
  const next = query.loading ? null : query.data?.nextCursor;
  const isMetric = signal.detectorKind === "metric";
  const pager = (cursors.length > 0 || next) && (
    <div class="button-row">
      <button
        type="button"
        class="button"
        aria-disabled={!cursors.length}
        onClick={() => setCursors(cursors.slice(0, -1))}
      >
        {isMetric ? "Higher" : "Newer"}
      </button>
      <button type="button" class="button" aria-disabled={!next} onClick={() => next && setCursors([...cursors, next])}>
        {isMetric ? "Lower" : "Older"}
      </button>
    </div>
  );
  return (
    <Card
      title={isMetric ? "Highest sessions" : "Occurrences"}
      count={isMetric ? undefined : count(signal.occurrences)}
      aside={pager}
    >
      <Loaded query={query}>
        {({ occurrences }) =>
          occurrences.length ? (
            <ul class="rows">
              {occurrences.map((occurrence, place) => (
                <Row key={`${occurrence.sessionKey}/${place}`} signalId={signal.id} occurrence={occurrence} />
              ))}
            </ul>
          ) : (
            <Empty icon={CircleCheck} title={`No ${isMetric ? "session" : "occurrence"} in this window`} />
          )
        }
      </Loaded>
      {signal.occurrences > 0 && !isMetric && (
        <p class="card-foot">
          <a href={screenHref("/sessions", { signal: signal.id, ...window, since: window.since ?? DEFAULT_SINCE })}>
            Search these sessions
          </a>
        </p>
      )}
    </Card>
  );
}
