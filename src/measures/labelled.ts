/** A signal's labels, each beside the current detector version's answer. */
import type { Pipeline } from "../ingest/pipeline.js";
import type { Label, LabelAnswer } from "../schemas/api/calibration.js";
import { iso } from "../schemas/time.js";
import { type LabelAnswerRow, readLabelAnswers } from "../signal-store/labels/answers.js";
import { type LabelRow, readLabels } from "../signal-store/labels/labels.js";
import { type ReviewRow, readReviews } from "../signal-store/labels/reviews.js";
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

/** A match that falls outside a version's scope is a match that the version misses. */
function cellOf(isMatch: boolean, verdict: Label["verdict"]): Label["cell"] {
  if (verdict?.status === "match") return isMatch ? "truePositive" : "falsePositive";
  if (verdict?.status !== "no_match" && verdict?.status !== "out_of_scope") return null;
  return isMatch ? "falseNegative" : "trueNegative";
}

function answerReply({ match, note, actor, atMs }: LabelAnswerRow): LabelAnswer {
  return { match: match === 1, note, actor, at: iso(atMs) };
}

/** All of them, or those of the given sessions. */
export async function readLabelled(
  { store, warehouse }: Pipeline,
  signal: StoredSignal,
  sessionKeys?: string[],
): Promise<Labelled> {
  const detector = detectorOf(signal);
  const rows = await readLabels(store.db, signal.id, sessionKeys);
  const reviews = rows.length ? await readReviews(store.db, { signalId: signal.id, version: detector.version }) : [];
  const keys = sessionKeys ?? [...new Set([...rows, ...reviews].map((row) => row.sessionKey))];
  const stored = await readVerdictsOfSessions(warehouse, [detector], keys);
  const verdicts = new Map(stored.map((verdict) => [verdict.sessionKey, verdict]));
  const draws = new Map(reviews.map((review) => [review.sessionKey, review.draw]));
  const answers = new Map<string, LabelAnswer[]>();
  for (const row of await readLabelAnswers(store.db, signal.id, sessionKeys)) {
    answers.set(row.sessionKey, [...(answers.get(row.sessionKey) ?? []), answerReply(row)]);
  }
  const labels = rows.map((row): Label => {
    const { sessionId, sessionKey } = row;
    const verdict = answerFor(row, verdicts.get(sessionKey), detector.version);
    return {
      sessionId,
      sessionKey,
      ...answerReply(row),
      answers: answers.get(sessionKey) ?? [],
      draw: draws.get(sessionKey) ?? "chosen",
      verdict,
      cell: cellOf(row.match === 1, verdict),
    };
  });
  return { labels, reviews, verdicts };
}
