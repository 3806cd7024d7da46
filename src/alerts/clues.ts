/** What a page offers to start the search with: the figures, the slice that stands out, and sessions to read. */
import type { Pipeline } from "../ingest/pipeline.js";
import { firstSeenTimes, readFleet } from "../measures/releases/fleet.js";
import { representativeSessions } from "../measures/representatives.js";
import { findConcentration } from "../measures/slices.js";
import type { Concentration } from "../schemas/api/measures.js";
import type { SignalEvent } from "../schemas/events.js";
import { DAY_MS, type Window } from "../schemas/time.js";
import { staleReleasesOf } from "../signal-store/releases/fix.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { type Freshness, readBuckets } from "../warehouse/buckets.js";
import { readVerdictsOfSessions, type StoredVerdict } from "../warehouse/evidence.js";
import type { DetectorVersion } from "../warehouse/verdicts.js";

export type Evidence = NonNullable<SignalEvent["evidence"]>;

export interface Clues {
  evidence: Evidence;
  concentration: Concentration | null;
  sessions: StoredVerdict[];
}

const SESSIONS = 3;
/** Enough that some are left once those of old releases are taken out. */
const CANDIDATES = 30;
const COMPARED_MS = 7 * DAY_MS;

/** The traffic that should have been free of it. It was meant to be gone, so its baseline is zero. */
async function afterFix(
  { warehouse }: Pipeline,
  detector: DetectorVersion,
  query: { window: Window } & Freshness,
): Promise<Evidence> {
  const evidence = { ...query.window, evaluated: 0, matched: 0, baselineRate: 0 };
  const read = await readBuckets(warehouse, [detector], { ...query, stepMs: DAY_MS });
  for (const bucket of read.get(detector.signalKey) ?? []) {
    evidence.evaluated += bucket.liveEvaluated;
    evidence.matched += bucket.liveMatched;
  }
  return evidence;
}

function concentrationIn(pipeline: Pipeline, detector: DetectorVersion, window: Window): Promise<Concentration | null> {
  const baseline = { fromMs: window.fromMs - COMPARED_MS, toMs: window.fromMs };
  return findConcentration(pipeline, detector, { window, baseline });
}

/** A rollout can leave too little other traffic to compare with, so the second try takes in as long again before it. */
async function behindRise(pipeline: Pipeline, detector: DetectorVersion, rise: Window): Promise<Concentration | null> {
  const wider = { fromMs: rise.fromMs - (rise.toMs - rise.fromMs), toMs: rise.toMs };
  return (await concentrationIn(pipeline, detector, rise)) ?? concentrationIn(pipeline, detector, wider);
}

export async function cluesOf(pipeline: Pipeline, signal: StoredSignal, event: SignalEvent): Promise<Clues> {
  const { warehouse } = pipeline;
  const detector = { signalKey: signal.key, version: event.detectorVersion };
  const fleet = await readFleet(pipeline);
  const releases = firstSeenTimes(fleet.deployments);
  const staleReleases = staleReleasesOf(signal, fleet);
  const [culprit] = await readVerdictsOfSessions(warehouse, [detector], event.sessionKey ? [event.sessionKey] : []);
  const afterMs = Math.min(signal.alertFromMs, event.atMs);
  // The clean days before the release that brought it back would only dilute the rate.
  const window = { fromMs: Math.max(afterMs, releases.get(culprit?.release ?? "") ?? 0), toMs: event.atMs + 1 };
  const evidence = event.evidence ?? (await afterFix(pipeline, detector, { window, afterMs, staleReleases }));
  const [concentration, varied] = await Promise.all([
    (event.type === "escalated" ? behindRise : concentrationIn)(pipeline, detector, evidence),
    representativeSessions(warehouse, detector, { window: evidence, limit: CANDIDATES }),
  ]);
  const fresh = varied.filter(
    ({ service, release }) => !staleReleases.some((stale) => stale.service === service && stale.release === release),
  );
  const others = fresh.filter(({ sessionKey }) => sessionKey !== culprit?.sessionKey);
  return {
    evidence,
    // Matches on releases from before the fix are expected, and would point at the wrong slice.
    concentration: fresh.length === varied.length ? concentration : null,
    sessions: (culprit ? [culprit, ...others] : others).slice(0, SESSIONS),
  };
}
