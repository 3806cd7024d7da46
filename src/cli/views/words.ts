/** Phrases that several views share. */
import type { Funnel, Metric, MetricUnit, Rate } from "../../schemas/api/measures.js";
import type { SignalState } from "../../schemas/signal.js";
import { count, interval, percent, share, utcMinute } from "../../text/figures.js";
import { amount, spread } from "../../text/metric.js";
import type { Cell, Style } from "../output.js";

const STATE_STYLES: Partial<Record<SignalState, Style>> = {
  escalating: "red",
  regressed: "red",
  new: "yellow",
  resolved: "green",
  ignored: "dim",
};

export const stateCell = (state: SignalState): Cell => ({ text: state, style: STATE_STYLES[state] });

/** A time to the minute. */
export const when = (at: string | null): string => (at ? utcMinute(at) : "never");

export const sampledNote = (sampling: number): string => (sampling < 1 ? `, sampled at ${percent(sampling)}` : "");

interface Measured {
  sessions: Funnel;
  rate: Rate | null;
  sampling: number;
  estimatedMatched: Rate | null;
  correctedRate?: Rate | null;
  metric: Metric | null;
  metricUnit: MetricUnit;
}

/** The rate and the funnel, as rows of a table. */
export function measureRows(measured: Measured): string[][] {
  const { sessions, rate, sampling, estimatedMatched: total, correctedRate, metric, metricUnit } = measured;
  const { seen, eligible, notSampled, pending, errors, evaluated, matched } = sessions;
  const leftOut = Object.entries({ "not sampled": notSampled, pending, "with a detector error": errors });
  const funnel = [
    `${count(seen)} seen`,
    `${count(eligible)} in scope`,
    ...leftOut.flatMap(([name, size]) => (size ? `${count(size)} ${name}` : [])),
    `${count(evaluated)} evaluated`,
    ...(metric ? [] : [`${count(matched)} matched`]),
  ];
  if (metric) {
    return [
      ["Values", `${spread(metric, metricUnit)}, mean ${amount(metric.mean, metricUnit)}`],
      ["Sessions", funnel.join(", ")],
    ];
  }
  return [
    ["Rate", `${share(sessions)}${rate ? `, 95% interval ${interval(rate)}` : ""}${sampledNote(sampling)}`],
    ...(total
      ? [
          [
            "Estimated",
            `${count(total.value)} (${count(total.low)} to ${count(total.high)}) of all sessions in scope${correctedRate ? ", by the corrected rate" : ""}`,
          ],
        ]
      : []),
    ["Sessions", funnel.join(", ")],
  ];
}
