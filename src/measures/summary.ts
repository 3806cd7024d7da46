import type { Pipeline } from "../detectors/pipeline.js";
import type { Funnel, Series } from "../schemas/api/measures.js";
import type { SignalSummary } from "../schemas/api/signals.js";
import { detectorKindOf, samplingOf } from "../schemas/signal.js";
import { DAY_MS, HOUR_MS, iso, isoOrNull, MINUTE_MS, type Window } from "../schemas/time.js";
import { type StoredSignal, stateOf } from "../signal-store/signals.js";
import { type Counts, readCounts, readUsers, type UserCounts } from "../warehouse/counts.js";
import { estimateMatched, tally, wilson } from "./intervals.js";

const STEPS_MS = [5 * MINUTE_MS, 15 * MINUTE_MS, HOUR_MS, 3 * HOUR_MS, 6 * HOUR_MS, DAY_MS];
const MAX_POINTS = 125;

function stepFor({ fromMs, toMs }: Window): number {
  return STEPS_MS.find((stepMs) => (toMs - fromMs) / stepMs <= MAX_POINTS) ?? DAY_MS;
}

/** `steps` are in order of time and then of version, so the newest version of a step is the one that stays. */
function seriesOf(steps: Counts[], stepMs: number): Series {
  const newest = new Map(steps.map((step) => [step.startMs, step]));
  const points = [...newest.values()].map((step) => ({
    at: iso(step.startMs),
    detectorVersion: step.version,
    ...tally(step),
  }));
  return { stepMs, points };
}

type Summable = Exclude<keyof Counts, "signalId">;
const sum = (steps: Counts[], name: Summable): number => steps.reduce((total, step) => total + step[name], 0);

export function funnelOf(steps: Counts[]): Funnel {
  return {
    seen: sum(steps, "seen"),
    eligible: sum(steps, "eligible"),
    notSampled: sum(steps, "notSampled"),
    pending: sum(steps, "pending"),
    errors: sum(steps, "errors"),
    evaluated: sum(steps, "evaluated"),
    matched: sum(steps, "matched"),
  };
}

/** Inside the window the verdicts are exact. Outside it, the store remembers. */
function seenTimes(
  signal: StoredSignal,
  steps: Counts[],
  window: Window,
): Pick<SignalSummary, "firstSeenAt" | "lastSeenAt"> {
  const outside = [signal.firstSeenMs, signal.lastSeenMs].flatMap((ms) =>
    ms !== null && (ms < window.fromMs || ms >= window.toMs) ? [ms] : [],
  );
  const times = [...outside, ...steps.flatMap((step) => (step.matched ? [step.firstSeenMs, step.lastSeenMs] : []))];
  if (!times.length) return { firstSeenAt: null, lastSeenAt: null };
  return { firstSeenAt: iso(Math.min(...times)), lastSeenAt: iso(Math.max(...times)) };
}

interface Measured {
  window: Window;
  stepMs: number;
  steps: Counts[];
  users: UserCounts | undefined;
}

function summaryOf(signal: StoredSignal, { window, stepMs, steps, users }: Measured, nowMs: number): SignalSummary {
  const { name, definition, priority, severity } = signal.definition;
  const current = steps.filter((step) => step.version === signal.detectorVersion);
  const sessions = funnelOf(current);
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
    detectorKind: detectorKindOf(signal.definition),
    detectorVersion: signal.detectorVersion,
    sampling,
    mutedUntil: isoOrNull((signal.mutedUntilMs ?? 0) > nowMs ? signal.mutedUntilMs : null),
    window: { from: iso(window.fromMs), to: iso(window.toMs) },
    ...seenTimes(signal, current, window),
    sessions,
    estimatedMatched: estimateMatched(sessions, sampling),
    occurrences: sum(current, "occurrences"),
    traces: { affected: sum(current, "affectedTraces"), eligible: sum(current, "eligibleTraces") },
    users: { affected: users?.affected ?? 0, eligible: users?.eligible ?? 0 },
    costUsd: sum(current, "matchedCostUsd"),
    eligibleCostUsd: sum(current, "eligibleCostUsd"),
    rate: wilson(sessions.matched, sessions.evaluated),
    series: seriesOf(steps, stepMs),
  };
}

/** The measures of each signal's current detector version, over the sessions last active in the window. */
export async function summariseSignals(
  pipeline: Pipeline,
  signals: StoredSignal[],
  window: Window,
): Promise<SignalSummary[]> {
  const ids = signals.map((signal) => signal.id);
  const stepMs = stepFor(window);
  const [counts, users] = await Promise.all([
    readCounts(pipeline.warehouse, ids, { window, stepMs }),
    readUsers(pipeline.warehouse, ids, window),
  ]);
  return signals.map((signal) => {
    const steps = counts.filter((step) => step.signalId === signal.id);
    const own = users.find((row) => row.signalId === signal.id && row.version === signal.detectorVersion);
    return summaryOf(signal, { window, stepMs, steps, users: own }, pipeline.now());
  });
}
