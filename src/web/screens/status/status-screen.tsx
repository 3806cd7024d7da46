import { CircleCheck } from "lucide-preact";
import type { VNode } from "preact";
import type { Gap, SignalStatus, Status } from "../../../schemas/api/status.js";
import { Sentence } from "../../components/code.js";
import { Card, PageHead, Panel, Stat } from "../../components/page.js";
import { Loaded, Warning } from "../../components/states.js";
import { WindowPicker } from "../../components/tabs.js";
import { Ago } from "../../components/time.js";
import { signalHref, useParam } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { count, counted, percent } from "../../text/numbers.js";
import { ago, period, span } from "../../text/times.js";
import { FirstSteps } from "./first-steps.js";

const GAP_NAMES: Record<Gap["field"], string> = {
  sessionId: "No session id",
  userId: "No user id",
  release: "No release",
  content: "No messages",
};

const STAGES: [stage: keyof SignalStatus["sessions"], name: string][] = [
  ["seen", "Seen"],
  ["eligible", "In scope"],
  ["notSampled", "Not sampled"],
  ["pending", "Pending"],
  ["errors", "Errors"],
  ["evaluated", "Evaluated"],
  ["matched", "Matched"],
];

function FunnelTable({ signals }: { signals: SignalStatus[] }): VNode {
  return (
    <div class="scroll-x">
      <table class="table funnel-table">
        <thead>
          <tr>
            <th scope="col">Signal</th>
            {STAGES.map(([, name]) => (
              <th key={name} scope="col" class="number nowrap">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {signals.map(({ id, detectorVersion, state, sessions, note }) => (
            <tr key={id}>
              <th scope="row">
                <a class="signal-id" href={signalHref(id)}>
                  {id}
                </a>{" "}
                <span class="sub nowrap">
                  v{detectorVersion}, {state}
                </span>
                <div class="sub">{note && <Sentence text={note} />}</div>
              </th>
              {STAGES.map(([stage]) => (
                <td key={stage} class={`number ${sessions[stage] ? (stage === "errors" ? "failed" : "") : "muted"}`}>
                  {count(sessions[stage])}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Totals({
  status: { lastReceivedAt, spans, logs, sessions, emptySessions, backlog, stream },
}: {
  status: Status;
}): VNode {
  return (
    <dl class="stats">
      <Stat name="Last received" value={lastReceivedAt ? ago(lastReceivedAt, Date.now()) : "Never"} />
      <Stat name="Spans accepted" value={count(spans.accepted)}>
        {count(spans.rejected)} rejected, {counted(logs.accepted, "log record")} kept, {count(logs.dropped)} dropped
      </Stat>
      <Stat name="Sessions" value={count(sessions.total)}>
        {count(sessions.partial)} partial
        {emptySessions.total > 0 &&
          `, ${count(emptySessions.total)} with no step of an agent${emptySessions.counted ? "" : " left out"}`}
      </Stat>
      <Stat name="Queued" value={count(backlog.queued)}>
        {count(backlog.due)} due{backlog.oldestDueAt && ` (oldest ${ago(backlog.oldestDueAt, Date.now())})`},{" "}
        {count(backlog.judge)} for a judge
      </Stat>
      {stream && (
        <Stat name="In Kafka" value={stream.problem ? "Unknown" : count(stream.records)}>
          {stream.records > 0 && `${span(stream.ageMs)} behind, `}
          {counted(stream.deadLetters, "dead letter")}
        </Stat>
      )}
    </dl>
  );
}

function Tallies({ title, rows }: { title: string; rows: [name: string, size: number][] }): VNode {
  return (
    <Panel title={title}>
      {rows.length ? (
        <ul class="pairs">
          {rows.map(([name, size]) => (
            <li key={name}>
              <span>{name}</span>
              <span class="number">{count(size)}</span>
            </li>
          ))}
        </ul>
      ) : (
        <p class="hint">None.</p>
      )}
    </Panel>
  );
}

function Report({ status }: { status: Status }): VNode {
  const { findings, signals, sessions, spans, dialects, refusedRequests, failedDeliveries, window } = status;
  const gaps = sessions.missing.filter((gap) => gap.sessions > 0);
  return (
    <div class="columns">
      <div class="stack wide">
        <div class="stack">
          {findings.map((finding) => (
            <Warning key={finding}>
              <Sentence text={finding} />
            </Warning>
          ))}
          {!findings.length && (
            <div class="notice tone-good">
              <CircleCheck /> Nothing needs attention.
            </div>
          )}
        </div>
        <Card title="Traffic">
          <Totals status={status} />
          <p class="card-foot">
            {period(window.from, window.to)} · Spans are counted by UTC day of arrival, redeliveries included.
          </p>
        </Card>
        {signals.length > 0 && (
          <Card title="Sessions by signal">
            <FunnelTable signals={signals} />
          </Card>
        )}
      </div>
      <div class="side">
        <Tallies title="Spans by SDK dialect" rows={dialects.map(({ name, spans }) => [name, spans])} />
        <Tallies title="Rejected spans" rows={spans.reasons.map((row) => [row.reason, row.count])} />
        {refusedRequests.length > 0 && (
          <Tallies
            title="Exports refused since the start"
            rows={refusedRequests.map((row) => [`HTTP ${row.status}`, row.count])}
          />
        )}
        <Panel title="Missing from sessions">
          {gaps.map(({ field, sessions, share, fix }) => (
            <div key={field}>
              {GAP_NAMES[field]}: {counted(sessions, "session")} {share !== null && `(${percent(share)})`}
              <p class="hint">
                <Sentence text={fix} />
              </p>
            </div>
          ))}
          {!gaps.length && <p class="hint">Nothing.</p>}
        </Panel>
        <Panel title="Failed pages">
          {failedDeliveries.map(({ signalId, channel, at, error, permanent }, place) => (
            <div key={place}>
              <p>
                <a href={signalHref(signalId)}>{signalId}</a> to {channel}, <Ago at={at} />
              </p>
              <p class="sub failed">
                {error} ({permanent ? "given up" : "still being tried"})
              </p>
            </div>
          ))}
          {!failedDeliveries.length && <p class="hint">None.</p>}
        </Panel>
      </div>
    </div>
  );
}

export function StatusScreen(): VNode {
  const query = useQuery("getStatus", { since: useParam("since") });
  // A server that has only refused spans needs its reasons, not an invitation.
  const untouched =
    query.data?.lastReceivedAt === null && !query.data.spans.rejected && !query.data.refusedRequests.length;
  return (
    <>
      <PageHead title="Status" actions={!untouched && <WindowPicker />} />
      <Loaded query={query} rows={8}>
        {(status) => (untouched ? <FirstSteps /> : <Report status={status} />)}
      </Loaded>
    </>
  );
}
