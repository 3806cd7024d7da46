/** The step from what people have been told to what is so now. */
import type { SignalEvent } from "../schemas/events.js";
import { durationMs, HOUR_MS, iso } from "../schemas/time.js";
import { announce, closeIncident, openIncident } from "../signal-store/pages/incidents.js";
import { SYSTEM } from "../signal-store/signals/history.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import type { Db } from "../signal-store/store.js";
import { percent, share, utcMinute } from "../text/figures.js";
import type { Assessment } from "./assess.js";
import { type Finding, findingOf } from "./deciding/alarm.js";
import type { Blindness } from "./deciding/blindness.js";
import { totalOf } from "./deciding/counts.js";
import { withLikelyOnset } from "./deciding/onset.js";
import type { Told } from "./memory.js";

/** Gives what people have been told once it has run. */
export type Transition = (tx: Db, told: Told, nowMs: number) => Promise<Told>;

/** Traffic that stopped longer ago than this is history, however it ended. */
const CURRENT_MS = HOUR_MS;

const against = (baselineRate: number | null): string =>
  baselineRate === null ? "with no baseline yet" : `against a baseline of ${percent(baselineRate)}`;

function reasonFor({ definition, resolvedBelow }: StoredSignal, finding: Finding): string {
  const rate = `The rate is ${share(finding)} since ${utcMinute(iso(finding.risingSinceMs))}`;
  if (finding.cause === "ceiling") {
    return `${rate}, above the ceiling of ${percent(definition.alert.above ?? 0)}, ${against(finding.baselineRate)}.`;
  }
  if (resolvedBelow !== null) return `${rate}, and was to stay below ${percent(resolvedBelow)}.`;
  return `${rate}, ${against(finding.baselineRate)}.`;
}

function opening(signal: StoredSignal, finding: Finding, { throughMs, monitor }: Assessment): Transition {
  const { evaluated, matched } = finding;
  const levelFromMs = monitor.alarm.latch.firedMs ?? throughMs;
  const baselineRate = finding.baselineRate ?? monitor.usual.baseline?.mean ?? null;
  return async (tx, told, nowMs) => {
    const cooldownUntilMs = (told.cleared?.atMs ?? 0) + durationMs(signal.definition.alert.cooldown);
    // What a person resolved, or an older detector found, is over: this is news.
    const isSame = nowMs < cooldownUntilMs && signal.alertFromMs < (told.cleared?.atMs ?? 0);
    const incidentId = await openIncident(tx, signal, {
      nowMs,
      reason: reasonFor(signal, { ...finding, baselineRate }),
      evidence: {
        fromMs: finding.risingSinceMs,
        toMs: Math.min(nowMs + 1, throughMs),
        evaluated,
        matched,
        baselineRate,
      },
      ...(isSame && told.cleared?.detectorVersion === signal.detectorVersion
        ? { reopenId: told.cleared.incidentId, cooldownUntilMs }
        : {}),
    });
    const { detectorVersion } = signal;
    return { ...told, fired: { incidentId, detectorVersion, bucketMs: throughMs, atMs: nowMs, levelFromMs } };
  };
}

function closing(signal: StoredSignal, incidentId: string, { buckets, throughMs, monitor }: Assessment): Transition {
  const fromMs = throughMs - HOUR_MS;
  const lastHour = totalOf(buckets.filter((bucket) => bucket.startMs >= fromMs));
  const baselineRate = monitor.usual.baseline?.mean ?? null;
  return async (tx, told, nowMs) => {
    const toMs = Math.min(nowMs + 1, throughMs);
    const evidence: SignalEvent["evidence"] = { fromMs, toMs, ...lastHour, baselineRate };
    const reason = `The rate is no longer raised. In the last hour: ${share(lastHour)}, ${against(baselineRate)}.`;
    await closeIncident(tx, signal, { actor: SYSTEM, nowMs, reason, evidence });
    const { detectorVersion } = signal;
    return { ...told, fired: null, cleared: { incidentId, detectorVersion, bucketMs: throughMs, atMs: nowMs } };
  };
}

/** Only a rise that lasts until now opens an incident. */
export function incidentTransition(signal: StoredSignal, assessment: Assessment): Transition | null {
  const { alarm } = assessment.monitor;
  const isFiring = alarm.latch.firedMs !== null;
  if (signal.incidentId) return isFiring ? null : closing(signal, signal.incidentId, assessment);
  const finding = findingOf(alarm, assessment.tuning);
  if (!isFiring || !finding || alarm.trafficMs < assessment.throughMs - CURRENT_MS) return null;
  const live = assessment.buckets.map(({ startMs, liveEvaluated, liveMatched }) => ({
    startMs,
    evaluated: liveEvaluated,
    matched: liveMatched,
  }));
  return opening(signal, withLikelyOnset(finding, live, assessment.tuning.minSessions), assessment);
}

const RECOVERED: Record<Blindness["kind"], string> = {
  "no traffic": "Sessions are arriving again.",
  "no verdicts": "Sessions are being evaluated again.",
  errors: "The detector is answering again.",
};

export function sightTransition(signal: StoredSignal, was: Blindness | null, is: Blindness | null): Transition | null {
  const blindness = is ?? was;
  if (!blindness || (was && is)) return null;
  const ending = signal.status === "ignored" ? "The signal is no longer evaluated." : RECOVERED[blindness.kind];
  return async (tx, told, nowMs) => {
    const event = { actor: SYSTEM, nowMs, blindness: blindness.kind };
    await announce(tx, signal, { ...event, type: is ? "blind" : "sighted", reason: is ? is.reason : ending });
    return { ...told, blind: is };
  };
}
