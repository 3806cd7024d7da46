import { evaluateSessions } from "../detectors/evaluate.js";
import type { Pipeline } from "../ingest/pipeline.js";
import { loadSessions } from "../sessions/stored-sessions.js";
import { saveLabel } from "../signal-store/labels/labels.js";
import { regressIfQualifying, type Sighting } from "../signal-store/releases/regression.js";
import { getSessionRow } from "../signal-store/sessions.js";
import type { Act } from "../signal-store/signals/history.js";
import { detectorOf, getSignal, type StoredSignal } from "../signal-store/signals/signals.js";
import type { SessionRow } from "../signal-store/tables.js";
import { readVerdictsOfSessions } from "../warehouse/evidence.js";

/** Where the detector saw it, or else the start of the session. */
async function sightingsIn(pipeline: Pipeline, signal: StoredSignal, row: SessionRow): Promise<Sighting[]> {
  const { key: sessionKey, environment, service } = row;
  const place = { sessionKey, environment, service };
  const [verdict] = await readVerdictsOfSessions(pipeline.warehouse, [detectorOf(signal)], [sessionKey]);
  if (verdict?.status === "match") return verdict.occurrences.map(({ atMs, release }) => ({ ...place, atMs, release }));
  const session = (await loadSessions(pipeline, [sessionKey])).get(sessionKey);
  return session ? [{ ...place, atMs: session.startedAt.getTime(), release: session.release }] : [];
}

export interface LabelRequest extends Act {
  /** Its id or its key. */
  session: string;
  match: boolean;
  note: string;
}

/** Records a person's answer, and gives the session's key. A confirmed match reopens a resolved signal. */
export async function labelSession(pipeline: Pipeline, signal: StoredSignal, request: LabelRequest): Promise<string> {
  const { store, config } = pipeline;
  const { session, match, note, actor, nowMs } = request;
  const row = await getSessionRow(store.db, session);
  const sessionKey = row.key;
  const sightings = match && signal.status === "resolved" ? await sightingsIn(pipeline, signal, row) : [];
  await store.transaction(async (tx) => {
    // Read again, since the session may have been erased meanwhile.
    const { id: sessionId } = await getSessionRow(tx, sessionKey);
    await saveLabel(tx, { signalId: signal.id, sessionKey, sessionId, match: Number(match), note, actor, atMs: nowMs });
    await regressIfQualifying(tx, await getSignal(tx, signal.id), sightings, {
      actor,
      nowMs,
      production: config.production,
    });
  });
  if (!signal.definition.detector) await evaluateSessions(pipeline, [sessionKey], [signal]);
  return sessionKey;
}
