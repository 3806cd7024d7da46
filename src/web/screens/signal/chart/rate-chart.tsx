import { ChartLine, Table } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SignalDetail } from "../../../../schemas/api/signals.js";
import { floorTo, iso, MINUTE_MS } from "../../../../schemas/time.js";
import { Fact } from "../../../components/page.js";
import { RateText } from "../../../components/rate.js";
import { hereWith, useNavigate } from "../../../state/address.js";
import { useQuery } from "../../../state/api.js";
import { theme } from "../../../state/theme.js";
import { useWindow } from "../../../state/window.js";
import { outOf, percent } from "../../../text/numbers.js";
import { moment, msOf, span } from "../../../text/times.js";
import type { ChartData, ChartStep } from "./chart-data.js";
import { drawPlots, type MainPlot, ratePlot } from "./plots.js";

/** The markers and incidents of one step, in words. */
function eventsIn({ markers, incidents, stepMs }: ChartData, { fromMs }: ChartStep): string {
  const inside = markers.filter(({ atMs }) => atMs >= fromMs && atMs < fromMs + stepMs);
  const firing = incidents.some((incident) => incident.fromMs < fromMs + stepMs && incident.toMs > fromMs);
  const names = inside.map(({ kind, name }) => (kind === "release" ? `Release ${name}` : name));
  return [...names, ...(firing ? ["Incident"] : [])].join(", ");
}

function RateFacts({ step: { point, baseline } }: { step: ChartStep }): VNode {
  return (
    <>
      <Fact name="Rate">{point?.rate ? <RateText rate={point.rate} /> : "Nothing evaluated"}</Fact>
      <Fact name="Matched">{point?.rate && outOf(point.matched, point.evaluated)}</Fact>
      <Fact name="Baseline">{baseline !== null && percent(baseline)}</Fact>
      <Fact name="Detector">{point && `v${point.detectorVersion}`}</Fact>
    </>
  );
}

/** When the traffic fills less of the window than this, as on a new server, the chart asks for finer steps. */
const SPARSE_SHARE = 0.25;

export function useFinerSteps(signal: SignalDetail): SignalDetail {
  const { from, to } = signal.window;
  const firstAt = signal.series.points[0]?.at;
  const sparse = firstAt && msOf(to) - msOf(firstAt) < SPARSE_SHARE * (msOf(to) - msOf(from));
  const { until } = useWindow();
  const finer = useQuery("getSignal", sparse ? { id: signal.id, since: firstAt, until } : null);
  return (!finer.loading && finer.data) || signal;
}

export function TableSwitch({ asTable, onChange }: { asTable: boolean; onChange(asTable: boolean): void }): VNode {
  return (
    <button type="button" class="link" onClick={() => onChange(!asTable)}>
      {asTable ? <ChartLine /> : <Table />}
      {asTable ? "Chart" : "Table"}
    </button>
  );
}

function zoomHref(fromMs: number, toMs: number): string {
  return hereWith({ since: iso(floorTo(fromMs, MINUTE_MS)), until: iso(floorTo(toMs, MINUTE_MS) + MINUTE_MS) });
}

interface ChartProps {
  name: string;
  data: ChartData;
  main: MainPlot;
  /** What `main` draws, beyond `data`. */
  redrawOn?: unknown;
  facts(step: ChartStep): ComponentChildren;
}

export function Chart({ name, data, main, redrawOn, facts }: ChartProps): VNode {
  const holder = useRef<HTMLDivElement>(null);
  const [hover, setHover] = useState<{ place: number; x: number } | null>(null);
  const look = theme.value;
  const navigate = useNavigate();
  useLayoutEffect(() => {
    const onZoom = (fromMs: number, toMs: number): void => navigate(zoomHref(fromMs, toMs));
    if (holder.current) return drawPlots(holder.current, main, data, { onHover: setHover, onZoom });
  }, [JSON.stringify([data, redrawOn]), look]);
  const step = hover && data.steps[hover.place];
  const side = hover && hover.x > (holder.current?.clientWidth ?? 0) / 2 ? "left" : "right";
  return (
    <div class="chart">
      <div ref={holder} role="img" aria-label={`${name} over time. The Table button gives the same figures as text.`} />
      {step && (
        <div class={`chart-tip to-${side}`} style={{ "--x": `${hover.x}px` }}>
          <strong>{moment(step.fromMs)}</strong> <span class="muted">for {span(data.stepMs)}</span>
          <dl class="facts">{facts(step)}</dl>
          {eventsIn(data, step)}
        </div>
      )}
    </div>
  );
}

export const RateChart = ({ data }: { data: ChartData }): VNode => (
  <Chart name="The rate" data={data} main={ratePlot} facts={(step) => <RateFacts step={step} />} />
);

/** The chart's figures for a keyboard or a screen reader, newest first. */
export function RateTable({ data }: { data: ChartData }): VNode {
  const steps = data.steps.filter((step) => step.point || eventsIn(data, step)).reverse();
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what it can focus.
    <section class="chart-table" tabIndex={0} aria-label="The rate over time">
      <table class="table">
        <thead>
          <tr>
            {["From", "Rate (95% interval)", "Matched", "Baseline", "Detector", "Events"].map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {steps.map((step) => (
            <tr key={step.fromMs}>
              <th scope="row">{moment(step.fromMs)}</th>
              <td>
                <RateText rate={step.point?.rate ?? null} />
              </td>
              <td>{outOf(step.point?.matched ?? 0, step.point?.evaluated ?? 0)}</td>
              <td>{step.baseline === null ? "–" : percent(step.baseline)}</td>
              <td>{step.point ? `v${step.point.detectorVersion}` : "–"}</td>
              <td>{eventsIn(data, step)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
