import uPlot from "uplot";
import type { Rate } from "../../../../schemas/api/measures.js";
import { compact, percent } from "../../../text/numbers.js";
import { clock, day } from "../../../text/times.js";
import { CHART_FONT, colour, drawLoneSteps, drawMarkers, LABEL_ROOM, shadeIncidents } from "./annotations.js";
import type { ChartData } from "./chart-data.js";

export const RATE_HEIGHT = 230;
const COUNT_HEIGHT = 84;
export const AXIS_WIDTH = 56;
export const RIGHT_ROOM = 20;
const SHORTEST_DRAG_PX = 8;

export interface PlotEvents {
  /** The step under the pointer and its distance from the left edge, or null when the pointer leaves. */
  onHover(hover: { place: number; x: number } | null): void;
  onZoom(fromMs: number, toMs: number): void;
}

/** Draws what stands above the bars of sessions. */
export type MainPlot = (data: ChartData, events: PlotEvents, parent: HTMLElement) => uPlot;

export function axis(options: uPlot.Axis): uPlot.Axis {
  const grid = { stroke: colour("line-soft"), width: 1 };
  return { font: CHART_FONT, stroke: colour("muted"), ticks: { show: false }, grid, ...options };
}

export function sharedOptions(data: ChartData, { onHover, onZoom }: PlotEvents) {
  return {
    width: 0,
    ms: 1,
    legend: { show: false },
    cursor: {
      y: false,
      sync: { key: "rate" },
      drag: { setScale: false, dist: SHORTEST_DRAG_PX },
      points: { show: false },
    },
    hooks: {
      drawClear: [(plot) => shadeIncidents(plot, data)],
      setCursor: [
        ({ cursor: { idx, left = 0 } }) =>
          onHover(typeof idx === "number" ? { place: idx, x: left + AXIS_WIDTH } : null),
      ],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          // A drag is mirrored on the other plot, which has no event of its own.
          if (width && plot.cursor.event) onZoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
        },
      ],
    },
  } satisfies Partial<uPlot.Options>;
}

export const middles = ({ steps }: ChartData): number[] => steps.map(({ middleMs }) => middleMs);

export function ratePlot(data: ChartData, events: PlotEvents, parent: HTMLElement): uPlot {
  const column = (version: number, part: keyof Rate): (number | null)[] =>
    data.steps.map(({ point }) => (point?.detectorVersion === version ? (point.rate?.[part] ?? null) : null));
  const edge: uPlot.Series = { stroke: "transparent", points: { show: false } };
  const line = (version: number): uPlot.Series => ({
    ...edge,
    stroke: colour(version === data.currentVersion ? "chart-line" : "muted"),
    width: 1.75,
  });
  const shared = sharedOptions(data, events);
  const options: uPlot.Options = {
    ...shared,
    height: RATE_HEIGHT,
    padding: [LABEL_ROOM, RIGHT_ROOM, 8, 0],
    scales: { x: { range: [data.fromMs, data.toMs] }, y: { range: [0, data.top] } },
    axes: [{ show: false }, axis({ size: AXIS_WIDTH, space: 36, values: (_, ticks) => ticks.map(percent) })],
    series: [
      {},
      ...data.versions.flatMap((version) => [{ ...edge }, { ...edge }, line(version)]),
      { stroke: colour("text"), width: 1, dash: [5 * uPlot.pxRatio, 4 * uPlot.pxRatio], points: { show: false } },
    ],
    bands: data.versions.map((_, place) => ({ series: [3 * place + 1, 3 * place + 2], fill: colour("chart-band") })),
    hooks: { ...shared.hooks, draw: [(plot) => drawLoneSteps(plot, data), (plot) => drawMarkers(plot, data)] },
  };
  const rates = data.versions.flatMap((version) =>
    (["high", "low", "value"] as const).map((part) => column(version, part)),
  );
  return new uPlot(options, [middles(data), ...rates, data.steps.map((step) => step.baseline)], parent);
}

function countPlot(data: ChartData, events: PlotEvents, parent: HTMLElement): uPlot {
  const column = (part: "evaluated" | "matched"): (number | null)[] =>
    data.steps.map(({ point }) => point?.[part] || null);
  const bars = (fill: string): uPlot.Series => ({
    fill: colour(fill),
    width: 0,
    paths: uPlot.paths.bars?.({ size: [0.8, 40] }),
    points: { show: false },
  });
  const most = Math.max(1, ...column("evaluated").map(Number));
  const tick = (ms: number): string => (clock(ms) === "00:00" ? day(ms) : clock(ms));
  const options: uPlot.Options = {
    ...sharedOptions(data, events),
    height: COUNT_HEIGHT,
    padding: [10, RIGHT_ROOM, 0, 0],
    scales: { x: { range: [data.fromMs, data.toMs] }, y: { range: [0, most] } },
    axes: [
      axis({ size: 26, space: 70, grid: { show: false }, values: (_, ticks) => ticks.map(tick) }),
      axis({ size: AXIS_WIDTH, splits: [0, most], values: (_, ticks) => ticks.map(compact) }),
    ],
    series: [{}, bars("chart-bar"), bars("chart-line")],
  };
  return new uPlot(options, [middles(data), column("evaluated"), column("matched")], parent);
}

/** Draws a plot with its denominator beneath, as wide as `parent`. Returns the function that removes them. */
export function drawPlots(parent: HTMLElement, main: MainPlot, data: ChartData, events: PlotEvents): () => void {
  const plots = [main(data, events, parent), countPlot(data, events, parent)];
  const fit = (): void => {
    for (const plot of plots) plot.setSize({ width: parent.clientWidth, height: plot.height });
  };
  fit();
  const observer = new ResizeObserver(fit);
  observer.observe(parent);
  // Text on a canvas is not drawn again when its font arrives.
  void document.fonts.ready.then(() => parent.contains(plots[0]?.root ?? null) && fit());
  return () => {
    observer.disconnect();
    for (const plot of plots) plot.destroy();
  };
}
