/**
 * Runs each detector version on its signal's labelled sessions. The results are kept with the labels and are no
 * verdicts: labelled sessions are rich in matches, and would raise the rate of a version that has seen no others.
 */

import { evaluatorOf } from "../detectors/compiled-signals.js";
import { fillInAnswers } from "../detectors/judge/fill-in.js";
import type { Pipeline } from "../ingest/pipeline.js";
import { loadSessions } from "../sessions/stored-sessions.js";
import { type Scoring, saveScorings, unscoredLabels } from "../signal-store/labels/labels.js";
import { activeSignals, detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { nextRevision } from "../signal-store/store.js";

const LABELS_PER_PASS = 100;

async function score(pipeline: Pipeline, signal: StoredSignal, keys: string[]): Promise<void> {
  const { store } = pipeline;
  const revision = await store.transaction((tx) => nextRevision(tx, pipeline.now()));
  const evaluator = await evaluatorOf(pipeline, signal);
  const evaluations = [...(await loadSessions(pipeline, keys))].map(([sessionKey, session]) => {
    const outcome = evaluator.evaluate(session, { ignoreSampling: true });
    return { sessionKey, session, verdicts: [{ ...detectorOf(signal), live: false, outcome }] };
  });
  await fillInAnswers(pipeline, signal, { evaluations, revision, writesVerdict: false });
  const outcomes = new Map(evaluations.map(({ sessionKey, verdicts }) => [sessionKey, verdicts[0]?.outcome]));
  const scorings = new Map<string, Scoring>();
  for (const key of keys) {
    const { status = null, reason = "", score = null } = outcomes.get(key) ?? {};
    if (status !== "pending") scorings.set(key, { scoredVersion: signal.detectorVersion, status, reason, score });
  }
  await store.transaction((tx) => saveScorings(tx, signal.id, scorings));
}

/** Scores some of the labels that wait, and says whether there were any. A judge's are scored once it has answered. */
export async function scoreLabels(pipeline: Pipeline): Promise<boolean> {
  const { db } = pipeline.store;
  let didWork = false;
  for (const signal of await activeSignals(db)) {
    const keys =
      signal.definition.detector && (await unscoredLabels(db, { ...detectorOf(signal), limit: LABELS_PER_PASS }));
    if (!keys?.length) continue;
    await score(pipeline, signal, keys);
    didWork = true;
  }
  return didWork;
}
