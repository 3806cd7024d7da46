import type { SignalSummary } from "../../schemas/api/signals.js";

const BARS = "▁▂▃▄▅▆▇█";

interface Column {
  version: number;
  evaluated: number;
  /** For a metric, the sum of each step's median times its sessions. */
  matched: number;
}

/** The rate, or a metric's median. A gap is a time with nothing evaluated, and "|" is a change of detector version. */
export function sparkline({ series, window }: SignalSummary, width: number): { bars: string; peak: number } {
  const fromMs = Date.parse(series.points[0]?.at ?? window.from);
  const stepsPerColumn = Math.ceil((Date.parse(window.to) - fromMs) / series.stepMs / width);
  const columns: (Column | undefined)[] = [];
  for (const { at, detectorVersion: version, evaluated, metric, ...point } of series.points) {
    if (!evaluated) continue;
    const matched = metric ? Math.max(0, metric.p50) * evaluated : point.matched;
    const index = Math.floor((Date.parse(at) - fromMs) / series.stepMs / stepsPerColumn);
    const earlier = columns[index]?.version === version ? columns[index] : { evaluated: 0, matched: 0 };
    columns[index] = { version, evaluated: earlier.evaluated + evaluated, matched: earlier.matched + matched };
  }
  const peak = Math.max(0, ...columns.flatMap((column) => (column ? column.matched / column.evaluated : [])));
  let version: number | undefined;
  const bars = Array.from(columns, (column) => {
    if (!column) return " ";
    const mark = version !== undefined && version !== column.version ? "|" : "";
    version = column.version;
    return mark + BARS[peak && Math.ceil((column.matched / column.evaluated / peak) * (BARS.length - 1))];
  });
  return { bars: bars.join(""), peak };
}
