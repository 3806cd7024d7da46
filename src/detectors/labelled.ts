/** A signal with no detector matches the sessions in its scope that a person labelled as matches, and no others. */
import type { Pipeline } from "../ingest/pipeline.js";
import { readLabels } from "../signal-store/labels/labels.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import type { Evaluation } from "../warehouse/verdicts.js";
import { outcomeFrom } from "./occurrences.js";

interface MatchLabel {
  signalKey: string;
  sessionKey: string;
  reason: string;
}

export async function readMatchLabels(
  { store }: Pipeline,
  signals: StoredSignal[],
  keys: string[],
): Promise<MatchLabel[]> {
  const found: MatchLabel[] = [];
  for (const { id, key: signalKey } of signals.filter((signal) => !signal.definition.detector)) {
    for (const { sessionKey, match, note, actor } of await readLabels(store.db, id, keys)) {
      if (match) found.push({ signalKey, sessionKey, reason: note || `Labelled by ${actor}.` });
    }
  }
  return found;
}

export function fillInLabels(
  labels: MatchLabel[],
  evaluations: Pick<Evaluation, "sessionKey" | "session" | "verdicts">[],
): void {
  const byKey = new Map(evaluations.map((evaluation) => [evaluation.sessionKey, evaluation]));
  for (const { signalKey, sessionKey, reason } of labels) {
    const evaluation = byKey.get(sessionKey);
    const verdict = evaluation?.verdicts.find((one) => one.signalKey === signalKey);
    if (evaluation && verdict?.outcome.status === "no_match")
      verdict.outcome = outcomeFrom(true, evaluation.session, reason);
  }
}
