import type { VNode } from "preact";
import type { SignalSummary } from "../../../schemas/api/signals.js";
import { amount } from "../../../text/metric.js";
import { outOf, percent } from "../../text/numbers.js";
import { moment, msOf } from "../../text/times.js";
import { sparkBars } from "./spark-bars.js";

const BARS = 30;
const PITCH = 5;
const HEIGHT = 26;

/** The rate from `fromMs` to the end of the window, scaled to its own peak. */
export function Sparkline({ signal, fromMs }: { signal: SignalSummary; fromMs: number }): VNode {
  const bars = sparkBars(signal.series, { fromMs, toMs: msOf(signal.window.to) }, BARS);
  const peak = Math.max(0, ...bars.map((bar) => bar.rate));
  const shown = (value: number): string => (signal.metric ? amount(value, signal.metricUnit) : percent(value));
  const pitch = Math.min(3 * PITCH, (BARS * PITCH) / (bars[0]?.of ?? BARS));
  return (
    <svg
      class="sparkline"
      viewBox={`0 0 ${BARS * PITCH} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label={
        bars.length ? `${signal.metric ? "Median" : "Rate"} over time, peaking at ${shown(peak)}` : "Nothing evaluated"
      }
    >
      <rect class="sparkline-floor" y={HEIGHT - 1} width={BARS * PITCH} height="1" />
      {bars.map((bar) => {
        const height = bar.matched ? Math.max(2, (bar.rate / peak) * HEIGHT) : 1;
        return (
          <rect
            key={bar.place}
            x={BARS * PITCH - (bar.of - bar.place) * pitch}
            y={HEIGHT - height}
            width={pitch - 1.5}
            height={height}
            rx="0.75"
          >
            <title>{`${moment(bar.atMs)}: ${shown(bar.rate)}${signal.metric ? "" : `, ${outOf(bar.matched, bar.evaluated)}`}`}</title>
          </rect>
        );
      })}
    </svg>
  );
}
