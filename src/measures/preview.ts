/** Runs a definition on stored sessions, and stores nothing. */
import { createStoredRunner, type StoredRunner } from "../detectors/judge/stored-runner.js";
import type { Pipeline } from "../ingest/pipeline.js";
import type { Preview } from "../schemas/api/changes.js";
import type { Funnel } from "../schemas/api/measures.js";
import { type Selection, windowReply } from "../schemas/selection.js";
import type { Session } from "../schemas/session.js";
import { type SignalDefinition, samplingOf } from "../schemas/signal.js";
import { type Outcome, outcomeOf, type VerdictStatus } from "../schemas/verdict.js";
import { loadSessions, newestSessions } from "../sessions/stored-sessions.js";
import { detectorOf, findSignal } from "../signal-store/signals/signals.js";
import { againstMedian, unitOf } from "../text/metric.js";
import { readVerdictsOfSessions } from "../warehouse/evidence.js";
import { countSessions } from "../warehouse/members.js";
import { estimateMatched, wilson } from "./intervals.js";
import { metricOf } from "./metrics.js";

const MAX_SAMPLES = 10;
/** How many sessions a slow detector may be working on at once. */
const IN_FLIGHT = 16;

interface Result extends Outcome {
  sessionId: string;
  sessionKey: string;
}

function samplesOf(results: Result[]): Preview["samples"] {
  return results.slice(0, MAX_SAMPLES).map(({ sessionId, sessionKey, reason, occurrences }) => ({
    sessionId,
    sessionKey,
    summary: reason || (occurrences[0]?.summary ?? ""),
    seq: occurrences[0]?.seq ?? null,
  }));
}

function funnelOf(results: Result[]): Funnel {
  const count = (status: VerdictStatus): number => results.filter((result) => result.status === status).length;
  return {
    seen: results.length,
    eligible: results.length - count("out_of_scope"),
    notSampled: count("not_sampled"),
    pending: count("pending"),
    errors: count("error"),
    evaluated: count("match") + count("no_match"),
    matched: count("match"),
  };
}

/** Leaving the scope loses a match, but an error or a missed sample says nothing. */
const isDecided = ({ status }: Outcome): boolean => ["match", "no_match", "out_of_scope"].includes(status);

async function againstLive({ store, warehouse }: Pipeline, id: string, results: Result[]): Promise<Preview["live"]> {
  const signal = await findSignal(store.db, id);
  if (!signal) return null;
  const fresh = new Map(results.filter(isDecided).map((result) => [result.sessionKey, result]));
  const live = (await readVerdictsOfSessions(warehouse, [detectorOf(signal)], [...fresh.keys()])).filter(isDecided);
  const gained: Result[] = [];
  const lost: Result[] = [];
  for (const before of live) {
    const after = fresh.get(before.sessionKey);
    if (after?.status === "match" && before.status !== "match") gained.push(after);
    if (before.status === "match" && after?.status !== "match") lost.push(before);
  }
  return {
    detectorVersion: signal.detectorVersion,
    compared: live.length,
    gained: { count: gained.length, samples: samplesOf(gained) },
    lost: { count: lost.length, samples: samplesOf(lost) },
  };
}

type Keyed = { key: string; session: Session };

export interface PreviewOptions {
  definition: SignalDefinition;
  window: Selection;
  limit: number;
  /** The keys of sessions to run it on in any case. */
  chosenKeys: string[];
  /** A judge is not asked, so the sessions that it would read stay pending. */
  dryRun: boolean;
  signal: AbortSignal;
}

interface Metering {
  /** What a judge has been asked so far, and about which sessions. */
  cost: NonNullable<Preview["judge"]>;
  asked: Set<string>;
  dryRun: boolean;
}

async function runOn(
  runner: StoredRunner,
  sessions: AsyncIterable<Keyed> | Keyed[],
  { cost, asked, dryRun }: Metering,
): Promise<Result[]> {
  async function resultOf({ key, session }: Keyed): Promise<Result> {
    const { calls, costUsd } = await runner.estimate(key, session);
    if (!asked.has(key)) {
      cost.calls += calls;
      cost.costUsd = cost.costUsd === null || costUsd === null ? null : cost.costUsd + costUsd;
    }
    if (calls) asked.add(key);
    const outcome = dryRun && calls ? outcomeOf("pending") : await runner.run(key, session);
    return { ...outcome, sessionId: session.id, sessionKey: key };
  }
  const running: Promise<Result>[] = [];
  for await (const one of sessions) {
    const result = resultOf(one);
    // A failure is reported below, where all are awaited.
    result.catch(() => undefined);
    running.push(result);
    await running[running.length - IN_FLIGHT];
  }
  return Promise.all(running);
}

function chosenReply(results: Result[]): Preview["chosen"] {
  const matched = results.filter(({ status }) => status === "match");
  const missed = results.filter(({ status }) => status !== "match" && status !== "pending");
  return { sessions: funnelOf(results), samples: samplesOf(matched), missed: samplesOf(missed) };
}

export async function previewSignal(
  pipeline: Pipeline,
  { definition, window, limit, chosenKeys, dryRun, signal }: PreviewOptions,
): Promise<Preview> {
  const metering: Metering = { cost: { calls: 0, costUsd: 0 }, asked: new Set(), dryRun };
  const judge = definition.detector?.judge;
  const unsampled = judge ? { ...definition, detector: { judge: { ...judge, sample: 1 } } } : definition;
  // These come first, so that a judge's budget cannot run out before them.
  const named = [...(await loadSessions(pipeline, chosenKeys))].map(([key, session]) => ({ key, session }));
  const chosen = await runOn(await createStoredRunner(pipeline, unsampled, { signal }), named, metering);
  const runner = await createStoredRunner(pipeline, definition, { signal });
  const results = await runOn(runner, newestSessions(pipeline, { ...window, limit }), metering);
  const sessions = funnelOf(results);
  const sampling = samplingOf(definition);
  const expression = definition.detector?.metric;
  const metricUnit = unitOf(expression ?? "");
  const metric = metricOf(results.flatMap(({ value }) => value ?? []));
  const highest = results
    .filter(({ value }) => value !== undefined)
    .sort((a, b) => (b.value ?? 0) - (a.value ?? 0))
    .map((result) => ({ ...result, reason: againstMedian(result.value ?? 0, metric?.p50 ?? 0, metricUnit) }));
  return {
    id: definition.id,
    window: windowReply(window),
    limited:
      (await countSessions(pipeline.warehouse, { ...window, countEmptySessions: pipeline.config.countEmptySessions })) >
      limit,
    sampling,
    sessions,
    occurrences: results.reduce((sum, result) => sum + result.occurrences.length, 0),
    rate: expression ? null : wilson(sessions.matched, sessions.evaluated),
    metric,
    metricUnit,
    estimatedMatched: estimateMatched(sessions, sampling),
    samples: samplesOf(expression ? highest : results.filter((result) => result.status === "match")),
    errors: samplesOf(results.filter((result) => result.status === "error")),
    live: expression ? null : await againstLive(pipeline, definition.id, results),
    chosen: chosenKeys.length ? chosenReply(chosen) : null,
    judge: judge ? metering.cost : null,
  };
}
