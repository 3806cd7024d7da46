import type { AlertState } from "../../../../schemas/api/alerts.js";
import type { SeriesPoint } from "../../../../schemas/api/measures.js";
import type { SignalDetail } from "../../../../schemas/api/signals.js";
import { floorTo, HOUR_MS } from "../../../../schemas/time.js";
import { msOf } from "../../../text/times.js";
import { pooledSeries } from "./pooled-series.js";

/** One step of the time axis. A step without traffic has no point, and is drawn as a gap, not as zero. */
export interface ChartStep {
  fromMs: number;
  /** Where it is drawn. The last step is cut short at the end of the window. */
  middleMs: number;
  point: SeriesPoint | undefined;
  baseline: number | null;
}

export interface Marker {
  kind: "release" | "version" | "resolved";
  atMs: number;
  name: string;
}

export interface ChartData {
  fromMs: number;
  toMs: number;
  stepMs: number;
  steps: ChartStep[];
  /** The detector versions that have points. Each is a line of its own. */
  versions: number[];
  currentVersion: number;
  markers: Marker[];
  incidents: { fromMs: number; toMs: number }[];
  /** The top of the rate axis. */
  top: number;
}

type Charted = Pick<SignalDetail, "series" | "window" | "releases" | "incidents" | "resolution" | "detectorVersion">;

const HEADROOM = 1.15;

/** Fits every rate and the typical interval. The interval of a step with two sessions would flatten all the rest. */
function topOf(steps: ChartStep[]): number {
  const highs = steps.flatMap(({ point }) => (point?.rate ? [point.rate.high] : [])).sort((a, b) => a - b);
  const rates = steps.map(({ point, baseline }) => Math.max(point?.rate?.value ?? 0, baseline ?? 0));
  const needed = HEADROOM * Math.max(highs[Math.floor(highs.length / 2)] ?? 0, ...rates) || 1;
  const tick = 10 ** Math.floor(Math.log10(needed)) / 2;
  return Math.min(1, Math.ceil(needed / tick) * tick);
}

/** Null when the window holds no session. The axis starts at the first step that has one. */
export function chartData(signal: Charted, hourlyBaseline: AlertState["baseline"]): ChartData | null {
  // Quantiles cannot be pooled.
  const isMetric = signal.series.points.some(({ metric }) => metric);
  const { stepMs, points } = isMetric ? signal.series : pooledSeries(signal.series, msOf(signal.window.to));
  if (!points[0]) return null;
  const fromMs = msOf(points[0].at);
  const toMs = msOf(signal.window.to);
  const pointAt = new Map(points.map((point) => [msOf(point.at), point]));
  const baselineStepMs = Math.max(stepMs, HOUR_MS);
  const expected = new Map<number, { sum: number; hours: number }>();
  for (const { at, rate } of hourlyBaseline) {
    const key = floorTo(msOf(at), baselineStepMs);
    const { sum = 0, hours = 0 } = expected.get(key) ?? {};
    expected.set(key, { sum: sum + rate, hours: hours + 1 });
  }

  const steps = Array.from({ length: Math.ceil((toMs - fromMs) / stepMs) }, (_, place): ChartStep => {
    const stepFromMs = fromMs + place * stepMs;
    const point = pointAt.get(stepFromMs);
    // The baseline was learnt from the current version, and says nothing of an older one.
    const outdated = point && point.detectorVersion !== signal.detectorVersion;
    const total = outdated ? undefined : expected.get(floorTo(stepFromMs, baselineStepMs));
    const baseline = total ? total.sum / total.hours : null;
    return { fromMs: stepFromMs, middleMs: (stepFromMs + Math.min(stepFromMs + stepMs, toMs)) / 2, point, baseline };
  });

  const breaks = points.filter(
    (point, place) => place > 0 && points[place - 1]?.detectorVersion !== point.detectorVersion,
  );
  const markers: Marker[] = [
    ...breaks.map(
      ({ at, detectorVersion }): Marker => ({ kind: "version", atMs: msOf(at), name: `Detector v${detectorVersion}` }),
    ),
    ...signal.releases.map(
      ({ release, firstSeenAt }): Marker => ({ kind: "release", atMs: msOf(firstSeenAt), name: release }),
    ),
  ];
  if (signal.resolution) markers.push({ kind: "resolved", atMs: msOf(signal.resolution.at), name: "Resolved" });

  return {
    fromMs,
    toMs,
    stepMs,
    steps,
    versions: [...new Set(points.map((point) => point.detectorVersion))],
    currentVersion: signal.detectorVersion,
    markers: markers.filter(({ atMs }) => atMs >= fromMs && atMs < toMs).sort((a, b) => a.atMs - b.atMs),
    incidents: signal.incidents
      .map(({ openedAt, closedAt }) => ({
        fromMs: Math.max(fromMs, msOf(openedAt)),
        toMs: Math.min(toMs, msOf(closedAt ?? signal.window.to)),
      }))
      .filter((incident) => incident.fromMs <= incident.toMs),
    top: topOf(steps),
  };
}
