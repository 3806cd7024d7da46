import type { Pipeline } from "../ingest/pipeline.js";
import type { Series, SeriesPoint } from "../schemas/api/measures.js";
import type { SignalSummary } from "../schemas/api/signals.js";
import { type Selection, windowReply } from "../schemas/selection.js";
import { detectorKindOf, samplingOf } from "../schemas/signal.js";
import { DAY_MS, HOUR_MS, iso, isoOrNull, MINUTE_MS, type Window } from "../schemas/time.js";
import type { Fleet } from "../signal-store/releases/fix.js";
import { detectorOf, type StoredSignal, stateOf } from "../signal-store/signals/signals.js";
import { type Impact, readTotals, readUsers, type Totals } from "../warehouse/totals.js";
import { estimateMatched, tally, wilson } from "./intervals.js";
import { readFleet } from "./releases/fleet.js";
import { awaitedReleaseOf } from "./releases/resolution.js";

const STEPS_MS = [5 * MINUTE_MS, 15 * MINUTE_MS, HOUR_MS, 3 * HOUR_MS, 6 * HOUR_MS, DAY_MS];
const MAX_POINTS = 125;
const MAX_DAILY_POINTS = 4000;

function stepFor({ fromMs, toMs }: Window): number {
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
}

function summaryOf(signal: StoredSignal, { fleet, window, stepMs, versions, users }: Measured): SignalSummary {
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
    estimatedMatched: estimateMatched(sessions, sampling),
    occurrences,
    traces,
    users,
    costUsd,
    eligibleCostUsd,
    rate: wilson(sessions.matched, sessions.evaluated),
    series: seriesOf(versions, stepMs),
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
  const [totals, users, fleet] = await Promise.all([
    readTotals(pipeline.warehouse, detectors, { window, stepMs }),
    withUsers ? readUsers(pipeline.warehouse, signals.map(detectorOf), window) : [],
    readFleet(pipeline),
  ]);
  return signals.map((signal, index) => {
    const versions = totals.filter((version) => version.signalKey === signal.key);
    return summaryOf(signal, { fleet, window, stepMs, versions, users: users[index] ?? UNCOUNTED });
  });
}
