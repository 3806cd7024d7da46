/** Runs a definition on stored sessions, and stores nothing. */
import type { Pipeline } from "../ingest/pipeline.js";
import type { Preview } from "../schemas/api/changes.js";
import type { Funnel } from "../schemas/api/measures.js";
import { type Selection, windowReply } from "../schemas/selection.js";
import type { Session } from "../schemas/session.js";
import { type SignalDefinition, samplingOf } from "../schemas/signal.js";
import type { Outcome, VerdictStatus } from "../schemas/verdict.js";
import { newestSessions } from "../sessions/stored-sessions.js";
import { countSessions } from "../signal-store/sessions.js";
import { detectorOf, findSignal } from "../signal-store/signals/signals.js";
import { readVerdictsOfSessions } from "../warehouse/evidence.js";
import { estimateMatched, wilson } from "./intervals.js";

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

export interface PreviewOptions {
  definition: SignalDefinition;
  run(sessionKey: string, session: Session): Promise<Outcome>;
  window: Selection;
  limit: number;
}

export async function previewSignal(
  pipeline: Pipeline,
  { definition, run, window, limit }: PreviewOptions,
): Promise<Preview> {
  const running: Promise<Result>[] = [];
  for await (const { key, session } of newestSessions(pipeline, { ...window, limit })) {
    const result = (async () => ({ ...(await run(key, session)), sessionId: session.id, sessionKey: key }))();
    // A failure is reported below, where all are awaited.
    result.catch(() => undefined);
    running.push(result);
    await running[running.length - IN_FLIGHT];
  }
  const results = await Promise.all(running);
  const sessions = funnelOf(results);
  const sampling = samplingOf(definition);
  return {
    id: definition.id,
    window: windowReply(window),
    limited: (await countSessions(pipeline.store.db, window)) > limit,
    sampling,
    sessions,
    occurrences: results.reduce((sum, result) => sum + result.occurrences.length, 0),
    rate: wilson(sessions.matched, sessions.evaluated),
    estimatedMatched: estimateMatched(sessions, sampling),
    samples: samplesOf(results.filter((result) => result.status === "match")),
    errors: samplesOf(results.filter((result) => result.status === "error")),
    live: await againstLive(pipeline, definition.id, results),
  };
}
