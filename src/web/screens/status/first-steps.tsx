import { CircleCheck } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Status } from "../../../schemas/api/status.js";
import { SECOND_MS } from "../../../schemas/time.js";
import { Snippet } from "../../components/code.js";
import { Card } from "../../components/page.js";
import { FailureNotice } from "../../components/states.js";
import { Ago } from "../../components/time.js";
import { useMayWrite } from "../../state/access.js";
import { SERVER_URL, screenHref } from "../../state/address.js";
import { call, reloadAll, useQuery, useTask } from "../../state/api.js";
import { identity } from "../../state/identity.js";
import { counted } from "../../text/numbers.js";

const WATCH_MS = 3 * SECOND_MS;

function exporterSettings(): string {
  const lines = [
    `export OTEL_EXPORTER_OTLP_ENDPOINT=${SERVER_URL}`,
    "export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
  ];
  if (identity.value.token) lines.push('export OTEL_EXPORTER_OTLP_HEADERS="authorization=Bearer%20$INGEST_TOKEN"');
  return lines.join("\n");
}

function Step({ title, done, children }: { title: string; done: boolean; children: ComponentChildren }): VNode {
  return (
    <li class="stack">
      <h3>
        {title}
        {done && (
          <span class="badge tone-good">
            <CircleCheck /> Done
          </span>
        )}
      </h3>
      {children}
    </li>
  );
}

function FirstVerdict({ status: { backlog, sessions, signals } }: { status: Status }): VNode {
  const task = useTask();
  const mayWrite = useMayWrite();
  const evaluate = (): Promise<void> => call("flush", {}, { slow: true }).then(reloadAll);
  return (
    <>
      <p>
        A conversation may go on, so a session is evaluated once it has been quiet for {backlog.quietPeriod}.{" "}
        {backlog.queued > 0 && <strong>Waiting now: {counted(backlog.queued, "session")}.</strong>}
      </p>
      {backlog.queued > 0 && mayWrite && (
        <div class="button-row">
          <button type="button" class="button" aria-disabled={task.busy} onClick={() => task.run(evaluate)}>
            Evaluate now
          </button>
        </div>
      )}
      {sessions.total > 0 && signals.length > 0 && (
        <p>
          No signal has read the {counted(sessions.total, "stored session")} yet. Open one and choose Backfill, or wait
          for the next session.
        </p>
      )}
      <FailureNotice failure={task.failure} />
    </>
  );
}

/** A quiet window or a narrow choice of traffic does not make a server new. */
const EVER = { since: "400d", environment: undefined, service: undefined };

/** What to do on a server that has no verdict yet. It watches each step being done, and leaves with the last. */
export function FirstSteps(): VNode | null {
  const [isDone, setDone] = useState(false);
  const { data: status } = useQuery("getStatus", isDone ? null : EVER, { refreshMs: WATCH_MS });
  const [receivedAt, signals = 0] = [status?.lastReceivedAt, status?.signals.length];
  const hasVerdict = status?.signals.some(({ sessions }) => sessions.seen > 0) ?? false;
  const reached = status && [Boolean(receivedAt), signals, hasVerdict].join();
  const shown = useRef<string>(null);
  useEffect(() => {
    if (!reached) return;
    if (shown.current) reloadAll();
    shown.current = reached;
    setDone(hasVerdict);
  }, [reached]);
  if (!status || hasVerdict) return null;
  return (
    <Card title="Get started">
      <ol class="card-body first-steps">
        <Step title="Send the first span" done={Boolean(receivedAt)}>
          <p>Point your agent's OpenTelemetry exporter at this server:</p>
          <Snippet text={exporterSettings()} />
          <p>Or load traces from an OTLP file:</p>
          <Snippet text={`signals import traces.json --url ${SERVER_URL}`} />
          <p class="muted" role="status">
            {receivedAt ? (
              <>
                The last span came <Ago at={receivedAt} />.
              </>
            ) : (
              "Waiting for the first span…"
            )}
          </p>
        </Step>
        <Step title="Say what to watch for" done={signals > 0}>
          {signals > 0 ? (
            <p>This server has {counted(signals, "signal")}.</p>
          ) : (
            <>
              <p>
                <a href={screenHref("/new")}>Choose a built-in signal, or write your own</a>. Or keep them as files in
                your repository, starting with these:
              </p>
              <Snippet text={`signals init\nsignals apply --url ${SERVER_URL}`} />
            </>
          )}
        </Step>
        <Step title="See the first verdict" done={false}>
          <FirstVerdict status={status} />
        </Step>
      </ol>
      <p class="card-foot">
        To look around with made-up traffic first, run <code>signals demo</code>.
      </p>
    </Card>
  );
}
