import { CircleCheck } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { SECOND_MS } from "../../../schemas/time.js";
import { Snippet } from "../../components/code.js";
import { Card } from "../../components/page.js";
import { Ago } from "../../components/time.js";
import { SERVER_URL } from "../../state/address.js";
import { reloadAll, useQuery } from "../../state/api.js";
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

/** What to do on a server that has no spans or no signals yet. It watches for both to arrive. */
export function FirstSteps(): VNode {
  const { data: status } = useQuery("getStatus", {}, { refreshMs: WATCH_MS });
  const [receivedAt, signals = 0] = [status?.lastReceivedAt, status?.signals.length];
  const ready = Boolean(receivedAt) && signals > 0;
  const waited = useRef(false);
  if (status && !ready) waited.current = true;
  useEffect(() => {
    if (ready && waited.current) reloadAll();
  }, [ready]);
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
              <p>A signal is a file in your repository. This writes starter signals and applies them:</p>
              <Snippet text={`signals init\nsignals apply --url ${SERVER_URL}`} />
            </>
          )}
        </Step>
      </ol>
      <p class="card-foot">
        To look around with made-up traffic first, run <code>signals demo</code>.
      </p>
    </Card>
  );
}
