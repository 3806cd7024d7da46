import type { Pipeline } from "../ingest/pipeline.js";
import type { Funnel, Series, SeriesPoint } from "../schemas/api/measures.js";
import type { SignalSummary } from "../schemas/api/signals.js";
import { type Selection, windowReply } from "../schemas/selection.js";
import { detectorKindOf, samplingOf } from "../schemas/signal.js";
import { DAY_MS, HOUR_MS, iso, isoOrNull, MINUTE_MS, type Window } from "../schemas/time.js";
import { type RecordedPage, troublePages } from "../signal-store/pages/pages.js";
import type { Fleet } from "../signal-store/releases/fix.js";
import { detectorOf, type StoredSignal, stateOf } from "../signal-store/signals/signals.js";
import { unitOf } from "../text/metric.js";
import { readSampleSize } from "../warehouse/impact.js";
import { type MetricOverTime, readMetricOverTime } from "../warehouse/metrics.js";
import { type Impact, readTotals, readUsers, type Totals } from "../warehouse/totals.js";
import { readGaps } from "../warehouse/traffic.js";
import { readCorrectedRate } from "./alignment.js";
import { caveatsOf } from "./caveats.js";
import { estimateMatched, tally, wilson } from "./intervals.js";
import { figuresOf } from "./metrics.js";
import { readFleet } from "./releases/fleet.js";
import { awaitedReleaseOf } from "./releases/resolution.js";
import { troubleOf } from "./trouble.js";

const STEPS_MS = [5 * MINUTE_MS, 15 * MINUTE_MS, HOUR_MS, 3 * HOUR_MS, 6 * HOUR_MS, DAY_MS];
const MAX_POINTS = 125;
const MAX_DAILY_POINTS = 4000;

export function stepFor({ fromMs, toMs }: Window): number {
  const days = Math.ceil((toMs - fromMs) / DAY_MS / MAX_DAILY_POINTS);
  return STEPS_MS.find((stepMs) => (toMs - fromMs) / stepMs <= MAX_POINTS) ?? days * DAY_MS;
}

/** `versions` are oldest first, so the newest version that covers a step is the one that stays. */
function seriesOf(versions: Totals[], stepMs: number): Series {
  const newest = new Map<number, SeriesPoint>();
  for (const { version, steps } of versions) {
    for (const [startMs, step] of steps)
      newest.set(startMs, { at: iso(startMs), detectorVersion: version, ...tally(step) });
  }
  return { stepMs, points: [...newest].sort(([a], [b]) => a - b).map(([, point]) => point) };
}

/** Inside the window the verdicts are exact. Outside it the store remembers, but only for all traffic together. */
function seenTimes(
  signal: StoredSignal,
  totals: Totals,
  window: Selection,
): Pick<SignalSummary, "firstSeenAt" | "lastSeenAt"> {
  const isFiltered = window.environment !== undefined || window.service !== undefined;
  const outside = (isFiltered ? [] : [signal.firstSeenMs, signal.lastSeenMs]).flatMap((ms) =>
    ms !== null && (ms < window.fromMs || ms >= window.toMs) ? [ms] : [],
  );
  const times = [...outside, ...(totals.sessions.matched ? [totals.firstSeenMs, totals.lastSeenMs] : [])];
  if (!times.length) return { firstSeenAt: null, lastSeenAt: null };
  return { firstSeenAt: iso(Math.min(...times)), lastSeenAt: iso(Math.max(...times)) };
}

interface Measured {
  fleet: Fleet;
  window: Selection;
  stepMs: number;
  versions: Totals[];
  users: Impact;
  /** The sessions in the window, whatever the signal. */
  total: number;
  page: RecordedPage | undefined;
  particulars: Particulars;
}

/** What only some kinds of signal have. Each takes a read of its own. */
interface Particulars extends Pick<SignalSummary, "sample" | "correctedRate"> {
  metric: MetricOverTime | null;
}

async function particularsOf(
  pipeline: Pipeline,
  signal: StoredSignal,
  { window, stepMs, sessions }: { window: Selection; stepMs: number; sessions: Funnel | undefined },
): Promise<Particulars> {
  const { warehouse } = pipeline;
  const detector = detectorOf(signal);
  if (!sessions?.evaluated) return { sample: null, correctedRate: null, metric: null };
  const isMetric = detectorKindOf(signal.definition) === "metric";
  return {
    sample: samplingOf(signal.definition) < 1 ? await readSampleSize(warehouse, detector, window) : null,
    correctedRate: isMetric ? null : await readCorrectedRate(pipeline, signal, { window, sessions }),
    metric: isMetric ? await readMetricOverTime(warehouse, detector, { window, stepMs }) : null,
  };
}

/** A metric has no matches, and so no rate. Older versions may have measured something else, and are left out. */
function metricSeriesOf({ version, steps }: Totals, metric: MetricOverTime | null, stepMs: number): Series {
  const points = (metric?.steps ?? []).map((step) => ({
    at: iso(step.startMs),
    detectorVersion: version,
    evaluated: steps.get(step.startMs)?.evaluated ?? step.sessions,
    matched: 0,
    rate: null,
    metric: figuresOf(step),
  }));
  return { stepMs, points };
}

function summaryOf(signal: StoredSignal, measured: Measured): SignalSummary {
  const { fleet, window, stepMs, versions, users, total, page } = measured;
  const { sample, correctedRate, metric } = measured.particulars;
  const expression = signal.definition.detector?.metric;
  const { nowMs } = fleet;
  const { name, definition, priority, severity, tags } = signal.definition;
  const current = versions.at(-1);
  if (!current) throw new Error("A signal has no detector version.");
  const { sessions, occurrences, traces, costUsd, eligibleCostUsd } = current;
  const sampling = samplingOf(signal.definition);
  return {
    id: signal.id,
    name,
    definition,
    state: stateOf(signal, nowMs),
    firing: signal.incidentId !== null,
    owner: signal.owner,
    priority,
    severity,
    tags,
    detectorKind: detectorKindOf(signal.definition),
    detectorVersion: signal.detectorVersion,
    sampling,
    mutedUntil: isoOrNull((signal.mutedUntilMs ?? 0) > nowMs ? signal.mutedUntilMs : null),
    awaitedRelease: awaitedReleaseOf(signal, fleet),
    window: windowReply(window),
    ...seenTimes(signal, current, window),
    sessions,
    estimatedMatched: estimateMatched(sessions, sampling, correctedRate),
    occurrences,
    traces,
    users,
    costUsd,
    eligibleCostUsd,
    sample,
    rate: expression ? null : wilson(sessions.matched, sessions.evaluated),
    correctedRate,
    metric: metric && figuresOf(metric.whole),
    metricUnit: unitOf(expression ?? ""),
    caveats: caveatsOf(signal, sessions, total),
    trouble: page ? troubleOf(page) : null,
    series: expression ? metricSeriesOf(current, metric, stepMs) : seriesOf(versions, stepMs),
  };
}

const UNCOUNTED: Impact = { affected: 0, eligible: 0 };

/** The measures of each signal's current detector version. Counting the users takes longer than all the rest. */
export async function summariseSignals(
  pipeline: Pipeline,
  signals: StoredSignal[],
  window: Selection,
  { withUsers = true } = {},
): Promise<SignalSummary[]> {
  if (!signals.length) return [];
  const stepMs = stepFor(window);
  const detectors = signals.flatMap(({ key, detectorVersion }) =>
    Array.from({ length: detectorVersion }, (_, index) => ({ signalKey: key, version: index + 1 })),
  );
  const [totals, users, fleet, { total }, pages] = await Promise.all([
    readTotals(pipeline.warehouse, detectors, { window, stepMs }),
    withUsers ? readUsers(pipeline.warehouse, signals.map(detectorOf), window) : [],
    readFleet(pipeline),
    readGaps(pipeline.warehouse, window),
    troublePages(pipeline.store.db, signals, pipeline.now()),
  ]);
  return Promise.all(
    signals.map(async (signal, index) => {
      const versions = totals.filter((version) => version.signalKey === signal.key);
      const particulars = await particularsOf(pipeline, signal, {
        window,
        stepMs,
        sessions: versions.at(-1)?.sessions,
      });
      const own = { versions, users: users[index] ?? UNCOUNTED, page: pages.get(signal.id), particulars };
      return summaryOf(signal, { fleet, window, stepMs, total, ...own });
    }),
  );
}
