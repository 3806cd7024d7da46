import { evaluateSessions } from "../detectors/evaluate.js";
import type { Pipeline } from "../ingest/pipeline.js";
import { NotFoundError } from "../schemas/errors.js";
import { getSessionRow } from "../sessions/lookup.js";
import { readCaseRows } from "../signal-store/cases/cases.js";
import { isErased } from "../signal-store/erasure/deny-list.js";
import { type Answering, setAnswer } from "../signal-store/labels/answers.js";
import { readLabels } from "../signal-store/labels/labels.js";
import { renewHolds } from "../signal-store/labels/reviews.js";
import type { Act } from "../signal-store/signals/history.js";
import { getSignal, type StoredSignal } from "../signal-store/signals/signals.js";
import type { Db } from "../signal-store/store.js";
import {
  isCauseOfRegression,
  otherSightings,
  regressByLabel,
  sightingsIn,
  undoRegression,
} from "./label-regression.js";

export interface LabelRequest extends Act, Pick<Answering, "answer"> {
  /** Its id or its key. */
  session: string;
  mayRegress: boolean;
}

const EFFECTS = {
  regressed: "The signal has regressed, and a page goes out. Correcting this label undoes that.",
  restored: "The signal is resolved again, and its page is closed.",
  stands: "The signal stays regressed, since more than this label has shown the failure.",
  withdrawn: "The session's regression case is withdrawn from the dataset.",
  returned: "The session's regression case is back in the dataset.",
};

async function isCaseWithdrawn(db: Db, signalId: string, sessionKey: string): Promise<boolean> {
  return (await readCaseRows(db, signalId, sessionKey)).some(({ withdrawnBy }) => withdrawnBy !== null);
}

/** Records or takes back one person's answer. Gives the session's key, and what else changed, in sentences. */
export async function labelSession(
  pipeline: Pipeline,
  signal: StoredSignal,
  { session, answer, mayRegress, ...act }: LabelRequest,
): Promise<{ sessionKey: string; effects: string[] }> {
  const { store, config } = pipeline;
  const signalId = signal.id;
  const deciding = { ...act, production: config.production };
  const { key: sessionKey, id: sessionId } = await getSessionRow(pipeline, session);
  const [before] = await readLabels(store.db, signalId, [sessionKey]);
  const cause = isCauseOfRegression(before, signal) ? before : undefined;
  // The warehouse is read beforehand, so that the transaction never waits for it.
  const own = signal.status === "resolved" ? await sightingsIn(pipeline, signal, [sessionKey]) : [];
  const others = cause ? await otherSightings(pipeline, signal, cause) : [];

  const effects = await store.transaction(async (tx) => {
    const found: string[] = [];
    // Both are read again, since the signal may have changed and the session been erased meanwhile.
    const current = await getSignal(tx, signalId);
    if (await isErased(tx, sessionKey)) throw new NotFoundError(`The session "${session}" was erased.`);
    const wasWithdrawn = await isCaseWithdrawn(tx, signalId, sessionKey);
    const isMatch = await setAnswer(tx, { signalId, sessionKey, sessionId, answer, ...act });
    await renewHolds(tx, signalId, act);
    if (isMatch && answer?.match && (await regressByLabel(tx, current, own, { ...deciding, mayRegress }))) {
      found.push(EFFECTS.regressed);
    }
    if (!isMatch && cause && isCauseOfRegression(cause, current)) {
      found.push((await undoRegression(tx, current, { cause, others }, deciding)) ? EFFECTS.restored : EFFECTS.stands);
    }
    if ((await isCaseWithdrawn(tx, signalId, sessionKey)) !== wasWithdrawn) {
      found.push(wasWithdrawn ? EFFECTS.returned : EFFECTS.withdrawn);
    }
    return found;
  });
  if (!signal.definition.detector) await evaluateSessions(pipeline, [sessionKey], [signal]);
  return { sessionKey, effects };
}
