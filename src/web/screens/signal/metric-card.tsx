/** A metric over time: the median and the 95th percentile of each release. */
import { ChartLine } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { MetricSeries } from "../../../schemas/api/measures.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { amount } from "../../../text/metric.js";
import { Card, Fact, Stat } from "../../components/page.js";
import { Empty } from "../../components/states.js";
import { WindowPicker } from "../../components/tabs.js";
import { count } from "../../text/numbers.js";
import { moment, msOf, period, span } from "../../text/times.js";
import { detectorName } from "../../text/words.js";
import { chartData } from "./chart/chart-data.js";
import { metricPlot, seriesColour } from "./chart/metric-plot.js";
import { Chart, TableSwitch, useFinerSteps } from "./chart/rate-chart.js";

const nameOf = ({ release }: MetricSeries): string => release ?? "No release";

function Totals({ signal: { metric, metricUnit, sessions } }: { signal: SignalDetail }): VNode {
  const shown = (value: number | undefined): string => (value === undefined ? "–" : amount(value, metricUnit));
  return (
    <dl class="stats">
      <Stat name="Median" value={shown(metric?.p50)}>
        Half of the sessions are above it
      </Stat>
      <Stat name="95th percentile" value={shown(metric?.p95)}>
        One session in 20 is above it
      </Stat>
      <Stat name="Mean" value={shown(metric?.mean)}>
        For each session
      </Stat>
      <Stat name="Sessions" value={count(sessions.evaluated)}>
        With a value
      </Stat>
    </dl>
  );
}

function MetricTable({ signal: { metricByRelease, metricUnit } }: { signal: SignalDetail }): VNode {
  const rows = metricByRelease.flatMap((series) => series.points.map((point) => ({ ...point, name: nameOf(series) })));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what it can focus.
    <section class="chart-table" tabIndex={0} aria-label="The metric over time">
      <table class="table">
        <thead>
          <tr>
            {["From", "Release", "Median", "95th percentile", "Sessions"].map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows
            .sort((a, b) => msOf(b.at) - msOf(a.at))
            .map(({ at, name, p50, p95, evaluated }) => (
              <tr key={at + name}>
                <th scope="row">{moment(at)}</th>
                <td>{name}</td>
                <td>{amount(p50, metricUnit)}</td>
                <td>{amount(p95, metricUnit)}</td>
                <td>{count(evaluated)}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </section>
  );
}

export function MetricCard({ signal }: { signal: SignalDetail }): VNode {
  const [asTable, setAsTable] = useState(false);
  const charted = useFinerSteps(signal);
  const { metricByRelease: releases, metricUnit: unit } = charted;
  const data = chartData(charted, []);
  const factsAt = (fromMs: number): VNode[] =>
    releases.flatMap((series) => {
      const point = series.points.find(({ at }) => msOf(at) === fromMs);
      const text = point && `${amount(point.p50, unit)}, 95th ${amount(point.p95, unit)}, of ${count(point.evaluated)}`;
      return text
        ? [
            <Fact key={nameOf(series)} name={nameOf(series)}>
              {text}
            </Fact>,
          ]
        : [];
    });
  return (
    <Card title="Values by release" aside={<WindowPicker />}>
      <Totals signal={signal} />
      {data ? (
        <>
          {asTable ? (
            <MetricTable signal={charted} />
          ) : (
            <Chart
              name="The metric"
              data={data}
              main={metricPlot(releases, unit)}
              redrawOn={releases}
              facts={({ fromMs }) => factsAt(fromMs)}
            />
          )}
          <div class="chart-key">
            <ul class="legend">
              {releases.map((series, place) => (
                <li
                  key={nameOf(series)}
                  data-key="series"
                  style={{ "--tone": `var(--${seriesColour(place, releases.length)})` }}
                >
                  {nameOf(series)}
                </li>
              ))}
              <li data-key="median">Median</li>
              <li data-key="baseline">95th percentile</li>
              <li data-key="evaluated">Sessions</li>
              {data.incidents.length > 0 && <li data-key="incident">Incident</li>}
            </ul>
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
        {period(signal.window.from, signal.window.to)}
        {data && ` · Per ${span(data.stepMs)}`} · {detectorName(signal)}
      </p>
    </Card>
  );
}
