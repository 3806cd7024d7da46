import { ChartLine, Table } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AlertState } from "../../../schemas/api/alerts.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { Card, Stat } from "../../components/page.js";
import { Empty } from "../../components/states.js";
import { WindowPicker } from "../../components/tabs.js";
import { useQuery } from "../../state/api.js";
import { useWindow } from "../../state/window.js";
import { count, counted, dollars, outOf, percent, range } from "../../text/numbers.js";
import { msOf, period, span } from "../../text/times.js";
import { detectorName, samplingName } from "../../text/words.js";
import { type ChartData, chartData } from "./chart/chart-data.js";
import { RateChart, RateTable } from "./chart/rate-chart.js";

/** When the traffic fills less of the window than this, as on a new server, the chart asks for finer steps. */
const SPARSE_SHARE = 0.25;

function Totals({ signal }: { signal: SignalDetail }): VNode {
  const { rate, sessions, users, estimatedMatched, costUsd, eligibleCostUsd } = signal;
  const sampled = signal.sampling < 1 ? " in the sample" : "";
  return (
    <dl class="stats">
      <Stat name={`Rate${sampled}`} value={rate ? percent(rate.value) : "–"}>
        {rate ? `95% interval ${range(rate)}` : "Nothing evaluated"}
      </Stat>
      <Stat name={`Sessions${sampled}`} value={outOf(sessions.matched, sessions.evaluated)}>
        {estimatedMatched
          ? `About ${count(Math.floor(estimatedMatched.low))}–${count(Math.ceil(estimatedMatched.high))} without sampling`
          : counted(signal.occurrences, "occurrence")}
      </Stat>
      <Stat name={`Users${sampled}`} value={users.eligible ? count(users.affected) : "–"}>
        {users.eligible ? `of ${count(users.eligible)} in scope` : sessions.eligible > 0 && "No user ids"}
      </Stat>
      <Stat name={`Model cost${sampled}`} value={eligibleCostUsd ? dollars(costUsd) : "–"}>
        {eligibleCostUsd ? `of ${dollars(eligibleCostUsd)} in scope` : sessions.eligible > 0 && "No priced tokens"}
      </Stat>
    </dl>
  );
}

function Legend({ data }: { data: ChartData }): VNode {
  const marked = (kind: string): boolean => data.markers.some((marker) => marker.kind === kind);
  const entries: [key: string, name: string, shown: boolean][] = [
    ["rate", "Rate", true],
    ["interval", "95% interval", true],
    ["baseline", "Baseline", data.steps.some((step) => step.baseline !== null)],
    ["evaluated", "Evaluated sessions", true],
    ["release", "Release", marked("release")],
    ["version", "Version break", marked("version")],
    ["incident", "Incident", data.incidents.length > 0],
  ];
  return (
    <ul class="legend">
      {entries.map(
        ([key, name, shown]) =>
          shown && (
            <li key={key} data-key={key}>
              {name}
            </li>
          ),
      )}
    </ul>
  );
}

export function RateCard({ signal, alert }: { signal: SignalDetail; alert: AlertState | undefined }): VNode {
  const [asTable, setAsTable] = useState(false);
  const { from, to } = signal.window;
  const firstAt = signal.series.points[0]?.at;
  const sparse = firstAt && msOf(to) - msOf(firstAt) < SPARSE_SHARE * (msOf(to) - msOf(from));
  const { until } = useWindow();
  const finer = useQuery("getSignal", sparse ? { id: signal.id, since: firstAt, until } : null);
  const data = chartData((!finer.loading && finer.data) || signal, alert?.baseline ?? []);
  const older = data?.versions.filter((version) => version !== signal.detectorVersion) ?? [];
  const startsLate = data && data.fromMs > msOf(from);
  return (
    <Card title="Rate" aside={<WindowPicker />}>
      <Totals signal={signal} />
      {data ? (
        <>
          {asTable ? <RateTable data={data} /> : <RateChart data={data} />}
          <div class="chart-key">
            <Legend data={data} />
            <button type="button" class="link" onClick={() => setAsTable(!asTable)}>
              {asTable ? <ChartLine /> : <Table />}
              {asTable ? "Chart" : "Table"}
            </button>
          </div>
        </>
      ) : (
        <Empty icon={ChartLine} title="No sessions in this window">
          <p>
            Widen the window, or evaluate stored sessions with <code>signals backfill {signal.id}</code>.
          </p>
        </Empty>
      )}
      <p class="card-foot">
        {period(from, to)}
        {startsLate && ", drawn from its first session"} · Matched ÷ evaluated sessions
        {data && `, per ${span(data.stepMs)}`} · {detectorName(signal)}
        {older.length > 0 && ` (v${older.join(", v")} in grey)`} · {samplingName(signal.sampling)}
      </p>
    </Card>
  );
}
