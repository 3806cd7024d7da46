import { ChartLine } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AlertState } from "../../../schemas/api/alerts.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { Card, Stat } from "../../components/page.js";
import { Empty } from "../../components/states.js";
import { WindowPicker } from "../../components/tabs.js";
import { count, counted, dollars, outOf, percent, range } from "../../text/numbers.js";
import { msOf, period, span } from "../../text/times.js";
import { detectorName, samplingName } from "../../text/words.js";
import { type ChartData, chartData } from "./chart/chart-data.js";
import { RateChart, RateTable, TableSwitch, useFinerSteps } from "./chart/rate-chart.js";

function Totals({ signal }: { signal: SignalDetail }): VNode {
  const { rate, correctedRate, sessions, users, estimatedMatched, costUsd, sample } = signal;
  const sampled = signal.sampling < 1 ? " in the sample" : "";
  const whole = { users: sample?.users ?? users.eligible, costUsd: sample?.costUsd ?? signal.eligibleCostUsd };
  const of = sample ? "sampled" : "in scope";
  return (
    <dl class="stats">
      {correctedRate && rate ? (
        <Stat name="Corrected rate" value={percent(correctedRate.value)}>
          95% interval {range(correctedRate)} · The detector matched {percent(rate.value)}
        </Stat>
      ) : (
        <Stat name={`Rate${sampled}`} value={rate ? percent(rate.value) : "–"}>
          {rate ? `95% interval ${range(rate)}` : "Nothing evaluated"}
        </Stat>
      )}
      <Stat name={`Sessions${sampled}`} value={outOf(sessions.matched, sessions.evaluated)}>
        {estimatedMatched
          ? `About ${count(Math.floor(estimatedMatched.low))}–${count(Math.ceil(estimatedMatched.high))} ${correctedRate ? "real failures in scope" : "without sampling"}`
          : counted(signal.occurrences, "occurrence")}
      </Stat>
      <Stat name={`Users${sampled}`} value={whole.users ? count(users.affected) : "–"}>
        {whole.users ? `of ${count(whole.users)} ${of}` : sessions.evaluated > 0 && "No user ids"}
      </Stat>
      <Stat name={`Model cost${sampled}`} value={whole.costUsd ? dollars(costUsd) : "–"}>
        {whole.costUsd ? `of ${dollars(whole.costUsd)} ${of}` : sessions.evaluated > 0 && "No priced tokens"}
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
  const data = chartData(useFinerSteps(signal), alert?.baseline ?? []);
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
            <TableSwitch asTable={asTable} onChange={setAsTable} />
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
        {signal.correctedRate && ", not corrected"}
        {data && `, per ${span(data.stepMs)}`} · {detectorName(signal)}
        {older.length > 0 && ` (v${older.join(", v")} in grey)`} · {samplingName(signal.sampling)}
      </p>
    </Card>
  );
}
