/** A signal's labels, each beside the current detector version's answer. */
import type { Pipeline } from "../ingest/pipeline.js";
import type { Label } from "../schemas/api/calibration.js";
import { iso } from "../schemas/time.js";
import { type LabelRow, type ReviewRow, readLabels, readReviews } from "../signal-store/labels/labels.js";
import { detectorOf, type StoredSignal } from "../signal-store/signals/signals.js";
import { readVerdictsOfSessions, type StoredVerdict } from "../warehouse/evidence.js";

export interface Labelled {
  /** Newest first. */
  labels: Label[];
  reviews: ReviewRow[];
  /** Of the labelled sessions and the drawn ones, by session key. */
  verdicts: Map<string, StoredVerdict>;
}

function answerFor(row: LabelRow, verdict: StoredVerdict | undefined, version: number): Label["verdict"] {
  const scored = row.scoredVersion === version && row.status ? { ...row, status: row.status } : undefined;
  const answer = verdict && verdict.status !== "not_sampled" ? verdict : (scored ?? verdict);
  return answer ? { status: answer.status, reason: answer.reason, score: answer.score } : null;
}

/** All of them, or those of the given sessions. */
export async function readLabelled(
  { store, warehouse }: Pipeline,
  signal: StoredSignal,
  sessionKeys?: string[],
): Promise<Labelled> {
  const detector = detectorOf(signal);
  const rows = await readLabels(store.db, signal.id, sessionKeys);
  const reviews = rows.length ? await readReviews(store.db, detector) : [];
  const keys = sessionKeys ?? [...new Set([...rows, ...reviews].map((row) => row.sessionKey))];
  const stored = await readVerdictsOfSessions(warehouse, [detector], keys);
  const verdicts = new Map(stored.map((verdict) => [verdict.sessionKey, verdict]));
  const draws = new Map(reviews.map((review) => [review.sessionKey, review.draw]));
  const labels = rows.map((row) => ({
    sessionId: row.sessionId,
    sessionKey: row.sessionKey,
    match: row.match === 1,
    note: row.note,
    actor: row.actor,
    at: iso(row.atMs),
    draw: draws.get(row.sessionKey) ?? "chosen",
    verdict: answerFor(row, verdicts.get(row.sessionKey), detector.version),
  }));
  return { labels, reviews, verdicts };
}
