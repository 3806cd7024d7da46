import type { Pipeline } from "../ingest/pipeline.js";
import { readLabels } from "../signal-store/labels/labels.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import type { Evaluation } from "../warehouse/verdicts.js";
import { outcomeFrom } from "./occurrences.js";

/** A signal with no detector matches the sessions in its scope that a person labelled as matches, and no others. */
export async function fillInLabels(
  { store }: Pipeline,
  signal: StoredSignal,
  evaluations: Evaluation[],
): Promise<void> {
  if (signal.definition.detector) return;
  const keys = evaluations.map(({ sessionKey }) => sessionKey);
  const labels = new Map((await readLabels(store.db, signal.id, keys)).map((label) => [label.sessionKey, label]));
  for (const { sessionKey, session, verdicts } of evaluations) {
    const label = labels.get(sessionKey);
    const verdict = label && verdicts.find(({ signalKey }) => signalKey === signal.key);
    if (!label?.match || verdict?.outcome.status !== "no_match") continue;
    verdict.outcome = outcomeFrom(true, session, label.note || `Labelled by ${label.actor}.`);
  }
}
