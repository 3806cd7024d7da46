/**
 * Runs each detector version on its signal's labelled sessions. The results are kept with the labels and are no
 * verdicts: labelled sessions are rich in matches, and would raise the rate of a version that has seen no others.
 */

import { fillInAnswers } from "../detectors/judge/fill-in.js";
import { runDetector } from "../detectors/threads/run.js";
import type { Pipeline } from "../ingest/pipeline.js";
import { loadSessions } from "../sessions/stored-sessions.js";
import { type Scoring, saveScorings, unscoredLabels } from "../signal-store/labels/labels.js";
import { activeSignals, detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { nextRevision } from "../signal-store/store.js";

const LABELS_PER_PASS = 100;

async function score(pipeline: Pipeline, signal: StoredSignal, keys: string[]): Promise<void> {
  const { store } = pipeline;
  const revision = await nextRevision(store.db, pipeline.now());
  const sessions = [...(await loadSessions(pipeline, keys))];
  const found = await runDetector(
    signal.definition,
    sessions.map(([, session]) => session),
    { lane: "background", ignoreSampling: true },
  );
  const evaluations = sessions.map(([sessionKey, session], index) => {
    const verdicts = found.slice(index, index + 1).map((outcome) => ({ ...detectorOf(signal), live: false, outcome }));
    return { sessionKey, session, verdicts };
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
      signal.definition.detector &&
      (await unscoredLabels(db, { signalId: signal.id, version: signal.detectorVersion, limit: LABELS_PER_PASS }));
    if (!keys?.length) continue;
    await score(pipeline, signal, keys);
    didWork = true;
  }
  return didWork;
}
