/** What a page of trouble offers to start the search with: its figures, and sessions to read. */
import type { Pipeline } from "../ingest/pipeline.js";
import { fixServiceOf } from "../measures/releases/resolution.js";
import { representativeSessions } from "../measures/representatives.js";
import type { Evidence, SignalEvent, Trouble } from "../schemas/events.js";
import type { Selection } from "../schemas/selection.js";
import type { Window } from "../schemas/time.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { readVerdictsOfSessions, type StoredVerdict } from "../warehouse/evidence.js";
import { readTraffic, scopeOf, type Traffic } from "./scope.js";
import { type Label, measureTrouble, type Subject, sessionsOf } from "./trouble.js";

export interface Clues {
  evidence: Evidence;
  trouble: Trouble;
  sessions: StoredVerdict[];
}

const SESSIONS = 3;

/** The traffic that should have been free of it. It was meant to be gone, so its baseline is zero. */
function afterFix(
  signal: StoredSignal,
  event: SignalEvent,
  traffic: Traffic,
  culprit: StoredVerdict | undefined,
): Subject {
  // The clean days before the release that brought it back would only dilute the rate.
  const release = traffic.deployments.find(
    (one) =>
      one.release &&
      one.release === culprit?.release &&
      one.service === culprit.service &&
      one.environment === culprit.environment,
  );
  const fixed = fixServiceOf(signal, traffic);
  return {
    cause: "return",
    scope: scopeOf(signal, traffic),
    service: fixed !== null && fixed === culprit?.service ? fixed : undefined,
    fromMs: Math.max(Math.min(signal.alertFromMs, event.atMs), release?.firstSeenMs ?? 0),
    toMs: Math.max(event.atMs, culprit?.endedMs ?? 0) + 1,
    baselineRate: 0,
  };
}

function withCulpritFirst(trouble: Trouble, { environment, service, release, occurrences }: StoredVerdict): Trouble {
  const first = (key: string, keys: string[]): string[] => [...new Set([key, ...keys])];
  return {
    ...trouble,
    environments: first(environment, trouble.environments),
    services: first(service, trouble.services),
    releases: first(occurrences.at(-1)?.release ?? release, trouble.releases).filter(Boolean),
  };
}

function blamedBy({ slice, concentration }: Partial<Pick<Trouble, "slice" | "concentration">>): Label | undefined {
  return slice ?? (concentration ? { by: concentration.by, key: concentration.key ?? "" } : undefined);
}

/** The sessions of a window that a page is about: those that may page, in the slice that it blames. */
export async function sessionsBehind(
  pipeline: Pipeline,
  signal: StoredSignal,
  { window, trouble = {} }: { window: Window; trouble: Partial<Pick<Trouble, "slice" | "concentration">> | undefined },
): Promise<Selection> {
  const scope = scopeOf(signal, await readTraffic(pipeline));
  // The signal may have been resolved since the page, which must not empty its window.
  const afterMs = Math.min(scope.afterMs, window.fromMs - 1);
  return (await sessionsOf(pipeline, signal, { ...window, scope: { ...scope, afterMs } }))(blamedBy(trouble));
}

/** The alert's events come with their figures. Those of a return on one occurrence are measured here. */
export async function cluesOf(pipeline: Pipeline, current: StoredSignal, event: SignalEvent): Promise<Clues> {
  const { warehouse } = pipeline;
  const signal = { ...current, detectorVersion: event.detectorVersion };
  const detector = { signalKey: signal.key, version: event.detectorVersion };
  const traffic = await readTraffic(pipeline);
  const [culprit] = await readVerdictsOfSessions(warehouse, [detector], event.sessionKey ? [event.sessionKey] : []);
  const subject: Subject = event.evidence
    ? { ...event.evidence, cause: "rise", scope: scopeOf(signal, traffic), above: event.trouble?.metric?.above }
    : afterFix(signal, event, traffic, culprit);
  const { evidence, trouble } =
    event.evidence && event.trouble
      ? { evidence: event.evidence, trouble: event.trouble }
      : await measureTrouble(pipeline, signal, subject);
  const window = (await sessionsOf(pipeline, signal, subject))(blamedBy(trouble));
  const varied = await representativeSessions(warehouse, signal, { window, limit: SESSIONS });
  if (!culprit) return { evidence, trouble, sessions: varied };
  const others = varied.filter(({ sessionKey }) => sessionKey !== culprit.sessionKey);
  return { evidence, trouble: withCulpritFirst(trouble, culprit), sessions: [culprit, ...others].slice(0, SESSIONS) };
}
