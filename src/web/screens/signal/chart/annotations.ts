import uPlot from "uplot";
import type { ChartData, ChartStep, Marker } from "./chart-data.js";

export const CHART_FONT = '11px "Inter Variable", sans-serif';
/** The room above the plot, for two rows of marker names. */
export const LABEL_ROOM = 34;

const ROW_HEIGHT = 15;
const LONGEST_NAME = 14;

/** A colour of the current theme. A canvas cannot read the stylesheet by itself. */
export const colour = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export function shadeIncidents(plot: uPlot, { incidents }: ChartData): void {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.fillStyle = colour("chart-incident");
  for (const { fromMs, toMs } of incidents) {
    const left = plot.valToPos(fromMs, "x", true);
    ctx.fillRect(left, bbox.top, Math.max(5 * uPlot.pxRatio, plot.valToPos(toMs, "x", true) - left), bbox.height);
  }
  ctx.restore();
}

/** A step with a gap on both sides has neither a line nor a band, so it gets a dot and a bar. */
export function drawLoneSteps(plot: uPlot, { steps, top }: ChartData): void {
  const { ctx } = plot;
  const y = (rate: number): number => plot.valToPos(Math.min(rate, top), "y", true);
  const radius = 2.5 * uPlot.pxRatio;
  ctx.save();
  for (const [place, { point, middleMs }] of steps.entries()) {
    const joins = (other?: ChartStep): boolean =>
      Boolean(other?.point?.rate) && other?.point?.detectorVersion === point?.detectorVersion;
    if (!point?.rate || joins(steps[place - 1]) || joins(steps[place + 1])) continue;
    const x = plot.valToPos(middleMs, "x", true);
    ctx.fillStyle = colour("chart-band");
    ctx.fillRect(x - 2 * radius, y(point.rate.high), 4 * radius, y(point.rate.low) - y(point.rate.high));
    ctx.fillStyle = colour("chart-line");
    ctx.beginPath();
    ctx.arc(x, y(point.rate.value), radius, 0, 2 * Math.PI);
    ctx.fill();
  }
  ctx.restore();
}

const COLOURS: Record<Marker["kind"], string> = { release: "muted", version: "warn", resolved: "good" };

/** Newest first, so that where names collide the latest release keeps its own. The tooltip names them all. */
export function drawMarkers(plot: uPlot, { markers }: ChartData): void {
  const { ctx } = plot;
  const { left, top, width, height } = plot.bbox;
  const scale = uPlot.pxRatio;
  ctx.save();
  ctx.scale(scale, scale);
  Object.assign(ctx, { font: CHART_FONT, textAlign: "left", textBaseline: "bottom", lineWidth: 1 });
  const freeUpTo = [Infinity, Infinity];
  for (const { kind, atMs, name } of markers.toReversed()) {
    const x = Math.round(plot.valToPos(atMs, "x", true) / scale) + 0.5;
    const text = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
    const textWidth = ctx.measureText(text).width;
    const start = Math.min(Math.max(left / scale, x - textWidth / 2), (left + width) / scale - textWidth);
    const row = freeUpTo.findIndex((edge) => start + textWidth + 8 <= edge);
    ctx.fillStyle = ctx.strokeStyle = colour(COLOURS[kind]);
    ctx.globalAlpha = 1;
    if (row >= 0) {
      ctx.fillText(text, start, top / scale - 5 - row * ROW_HEIGHT);
      freeUpTo[row] = start;
    }
    ctx.globalAlpha = kind === "release" ? 0.55 : 1;
    ctx.setLineDash(kind === "release" ? [2, 3] : []);
    ctx.beginPath();
    ctx.moveTo(x, top / scale - 3);
    ctx.lineTo(x, (top + height) / scale);
    ctx.stroke();
  }
  ctx.restore();
}
