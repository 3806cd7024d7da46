import uPlot from "uplot";
import type { MetricSeries, MetricUnit } from "../../../../schemas/api/measures.js";
import { amount } from "../../../../text/metric.js";
import { msOf } from "../../../text/times.js";
import { colour, drawMarkers, LABEL_ROOM } from "./annotations.js";
import type { ChartData } from "./chart-data.js";
import { AXIS_WIDTH, axis, type MainPlot, middles, RATE_HEIGHT, RIGHT_ROOM, sharedOptions } from "./plots.js";

/** The name of a release's colour. The newest has the first. */
export const seriesColour = (place: number, count: number): string => `series-${count - place}`;

/** Each release's median as a solid line, and its 95th percentile as a dashed one. */
export function metricPlot(releases: MetricSeries[], unit: MetricUnit): MainPlot {
  return (data: ChartData, events, parent) => {
    const columns = releases.flatMap(({ points }) => {
      const pointAt = new Map(points.map((point) => [msOf(point.at), point]));
      return (["p50", "p95"] as const).map((part) =>
        data.steps.map(({ fromMs }) => pointAt.get(fromMs)?.[part] ?? null),
      );
    });
    const series = columns.map((values, index): uPlot.Series => {
      const stroke = colour(seriesColour(Math.floor(index / 2), releases.length));
      // A step with a gap on both sides has no line, so it gets a dot.
      const lone = values.flatMap((value, place) =>
        value !== null && (values[place - 1] ?? values[place + 1] ?? null) === null ? [place] : [],
      );
      const look = index % 2 ? { width: 1.25, dash: [5 * uPlot.pxRatio, 4 * uPlot.pxRatio] } : { width: 2 };
      return {
        stroke,
        ...look,
        points: { show: false, filter: lone, size: 6, ...(index % 2 === 0 && { fill: stroke }) },
      };
    });
    const shared = sharedOptions(data, events);
    const options: uPlot.Options = {
      ...shared,
      height: RATE_HEIGHT,
      padding: [LABEL_ROOM, RIGHT_ROOM, 8, 0],
      scales: {
        x: { range: [data.fromMs, data.toMs] },
        y: { range: (_, least, most) => [Math.min(0, least), 1.1 * Math.max(0, most) || 1] },
      },
      axes: [
        { show: false },
        axis({ size: AXIS_WIDTH, space: 36, values: (_, ticks) => ticks.map((tick) => amount(tick, unit)) }),
      ],
      series: [{}, ...series],
      hooks: { ...shared.hooks, draw: [(plot) => drawMarkers(plot, data)] },
    };
    return new uPlot(options, [middles(data), ...columns], parent);
  };
}
