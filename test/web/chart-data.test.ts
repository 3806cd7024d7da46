import { expect, test } from "vitest";
import { tally } from "../../src/measures/intervals.js";
import { HOUR_MS, iso } from "../../src/schemas/time.js";
import { sparkBars } from "../../src/web/screens/list/spark-bars.js";
import { chartData } from "../../src/web/screens/signal/chart/chart-data.js";
import { pooledSeries } from "../../src/web/screens/signal/chart/pooled-series.js";

const hour = (place: number) => iso(place * HOUR_MS);
const point = (place: number, matched: number, evaluated: number, detectorVersion = 2) => ({
  at: hour(place),
  detectorVersion,
  ...tally({ matched, evaluated }),
});
const signalWith = (...points: ReturnType<typeof point>[]) => ({
  series: { stepMs: HOUR_MS, points },
  window: { from: hour(0), to: hour(6) },
  detectorVersion: 2,
  releases: [
    { release: "old", firstSeenAt: hour(0) },
    { release: "new", firstSeenAt: hour(4) },
  ],
  incidents: [{ id: "open", openedAt: hour(1), closedAt: null }],
  resolution: null,
});

test("a chart leaves a gap where there was no traffic, and breaks between versions", () => {
  const baseline = [2, 3, 4, 5].map((place) => ({ at: hour(place), rate: 0.1 }));
  const data = chartData(signalWith(point(2, 1, 10, 1), point(3, 0, 10), point(5, 2, 10)), baseline)!;
  expect(data.steps.map((step) => step.point?.rate?.value)).toEqual([0.1, 0, undefined, 0.2]);
  expect(data.steps.map((step) => step.baseline)).toEqual([null, 0.1, 0.1, 0.1]);
  expect(data.versions).toEqual([1, 2]);
  expect(data.markers.map(({ name, atMs }) => [name, atMs / HOUR_MS])).toEqual([
    ["Detector v2", 3],
    ["new", 4],
  ]);
  expect(data.incidents).toEqual([{ fromMs: 2 * HOUR_MS, toMs: 6 * HOUR_MS }]);
  expect(chartData(signalWith(), [])).toBeNull();
});

test("a chart ends with its window, and not with its last step", () => {
  const signal = { ...signalWith(point(4, 1, 30), point(5, 2, 30)), window: { from: hour(0), to: hour(5.5) } };
  const { toMs, steps } = chartData(signal, [])!;
  expect([toMs, ...steps.map(({ middleMs }) => middleMs)].map((ms) => ms / HOUR_MS)).toEqual([5.5, 4.5, 5.25]);
});

test("the rate axis fits every rate, but not the wide interval of a nearly empty step", () => {
  const { top } = chartData(signalWith(point(1, 10, 1000), point(2, 0, 1), point(3, 50, 1000)), [])!;
  expect(top).toBeGreaterThan(0.05);
  expect(top).toBeLessThan(0.1);
});

test("thin traffic is pooled into longer steps, without merging two versions", () => {
  const points = Array.from({ length: 48 }, (_, place) => point(place, place % 2, 10, place < 4 ? 1 : 2));
  const pooled = pooledSeries({ stepMs: HOUR_MS, points }, 48 * HOUR_MS);
  expect(pooled.stepMs).toBe(3 * HOUR_MS);
  expect(pooled.points.slice(0, 3)).toEqual([point(0, 1, 30, 1), point(3, 1, 20), point(6, 1, 30)]);
  const busy = { stepMs: HOUR_MS, points: points.map((_, place) => point(place, 1, 100)) };
  expect(pooledSeries(busy, 48 * HOUR_MS)).toEqual(busy);
});

test("a sparkline pools counts, not rates, and never pools two versions", () => {
  const points = [point(0, 1, 1, 1), point(1, 0, 9, 1), point(2, 5, 5, 1), point(3, 1, 4)];
  const bars = sparkBars({ stepMs: HOUR_MS, points }, { fromMs: 0, toMs: 4 * HOUR_MS }, 2);
  expect(bars.map(({ rate }) => rate)).toEqual([0.1, 0.25]);
});
