/** The step from what people have been told to what is so now. */
import type { Pipeline } from "../ingest/pipeline.js";
import { durationMs, HOUR_MS } from "../schemas/time.js";
import { announce, closeIncident, endIncident, openIncident } from "../signal-store/pages/incidents.js";
import { SYSTEM } from "../signal-store/signals/history.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import type { Db } from "../signal-store/store.js";
import { share } from "../text/figures.js";
import { spread, unitOf } from "../text/metric.js";
import { readMetric } from "../warehouse/metrics.js";
import type { AssessedLine, Assessment } from "./assess.js";
import type { Blindness } from "./deciding/blindness.js";
import { liveCounts, totalOf } from "./deciding/counts.js";
import { byRank, outgrows, topicOf } from "./deciding/incidents.js";
import { isFiring } from "./deciding/monitor.js";
import { withLikelyOnset } from "./deciding/onset.js";
import { type Standing, standingIn } from "./deciding/standing.js";
import type { Notified } from "./memory.js";
import { against, openingReason } from "./reasons.js";
import { measureTrouble } from "./trouble.js";

/** Gives what people have been told once it has run. */
export type Transition = (tx: Db, notified: Notified, nowMs: number) => Promise<Notified>;

type Found = Standing & { line: AssessedLine };

/** What an incident would be about, if one is to open. One that is open gives way only to something far larger. */
export function newsIn({ signal, memory, lines }: Assessment): Found | undefined {
  const found = lines
    .flatMap((line) => standingIn(line.monitor, line.tuning).map((one) => ({ ...one, line })))
    .sort(byRank);
  if (!signal.incidentId) return found[0];
  const { fired } = memory.notified;
  if (fired?.incidentId !== signal.incidentId) return undefined;
  const open = { openedMs: fired.bucketMs, topic: fired.topic };
  return found.find((one) => outgrows(one, open, one.line.tuning));
}

export async function opening(pipeline: Pipeline, assessment: Assessment, found: Found): Promise<Transition> {
  const { signal, scope, throughMs } = assessment;
  const { monitor, counted, tuning, level } = found.line;
  const { cause, slice, risingSinceMs, baselineRate } = withLikelyOnset(
    found,
    liveCounts(counted, found.slice),
    tuning.minSessions,
  );
  const measured = await measureTrouble(pipeline, signal, {
    cause,
    scope,
    fromMs: risingSinceMs,
    toMs: Math.min(pipeline.now() + 1, throughMs),
    baselineRate: (slice ? null : baselineRate) ?? monitor.usual.baseline?.mean ?? null,
    above: level?.above,
    slice: slice && { by: slice.by, key: slice.key, service: slice.service, expectedRate: baselineRate ?? 0 },
  });
  return async (tx, notified, nowMs) => {
    const { detectorVersion } = signal;
    const cooldownUntilMs = (notified.cleared?.atMs ?? 0) + durationMs(signal.definition.alert.cooldown);
    // What a person resolved, or an older detector found, is over: this is news.
    const isSame = !signal.incidentId && nowMs < cooldownUntilMs && signal.alertFromMs < (notified.cleared?.atMs ?? 0);
    const reopening = isSame &&
      notified.cleared?.detectorVersion === detectorVersion && {
        reopenId: notified.cleared.incidentId,
        cooldownUntilMs,
      };
    if (signal.incidentId) await endIncident(tx, signal.incidentId, nowMs);
    const news = { ...measured, ...reopening, nowMs, reason: openingReason(signal, measured) };
    const incidentId = await openIncident(tx, { ...signal, incidentId: null }, news);
    const mark = { incidentId, detectorVersion, bucketMs: throughMs, atMs: nowMs };
    return { ...notified, fired: { ...mark, levelFromMs: found.openedMs, topic: topicOf(found) } };
  };
}

export const isOver = ({ signal, lines }: Assessment): boolean =>
  signal.incidentId !== null && !lines.some(({ monitor }) => isFiring(monitor));

export async function closing(
  pipeline: Pipeline,
  { signal, scope, lines, throughMs }: Assessment,
): Promise<Transition> {
  const window = { fromMs: throughMs - HOUR_MS, toMs: Math.min(pipeline.now() + 1, throughMs) };
  const lastHour = totalOf(lines[0]?.buckets.filter((bucket) => bucket.startMs >= window.fromMs) ?? []);
  const evidence = { ...window, ...lastHour, baselineRate: lines[0]?.monitor.usual.baseline?.mean ?? null };
  let reason = `The rate is no longer raised. In the last hour: ${share(lastHour)}, ${against(evidence.baselineRate)}.`;
  const metric = signal.definition.detector?.metric;
  if (metric) {
    const [now] = await readMetric(pipeline.warehouse, detectorOf(signal), {
      window: { ...window, environments: scope.environments },
    });
    reason = `It is no longer raised.${now ? ` In the last hour: ${spread(now, unitOf(metric))}.` : ""}`;
  }
  return async (tx, notified, nowMs) => {
    await closeIncident(tx, signal, { actor: SYSTEM, nowMs, reason, evidence: metric ? undefined : evidence });
    const { detectorVersion, incidentId } = signal;
    const cleared = incidentId === null ? null : { incidentId, detectorVersion, bucketMs: throughMs, atMs: nowMs };
    return { ...notified, fired: null, cleared };
  };
}

const SEEING_AGAIN: Record<Blindness["kind"], string> = {
  "no traffic": "Sessions are arriving again.",
  "no verdicts": "Sessions are being evaluated again.",
  errors: "The detector is answering again.",
};

export function sightTransition(signal: StoredSignal, was: Blindness | null, is: Blindness | null): Transition | null {
  const blindness = is ?? was;
  if (!blindness || (was && is)) return null;
  const ending = signal.status === "ignored" ? "The signal is no longer evaluated." : SEEING_AGAIN[blindness.kind];
  return async (tx, notified, nowMs) => {
    const event = { actor: SYSTEM, nowMs, blindness: blindness.kind };
    await announce(tx, signal, { ...event, type: is ? "blind" : "sighted", reason: is ? is.reason : ending });
    return { ...notified, blind: is };
  };
}
