/** Turns stored sessions into stored verdicts. Live work, backfills, judges and labels all come through here. */

import type { Pipeline } from "../ingest/pipeline.js";
import { createPacer } from "../runtime/pacing.js";
import { assembleSession } from "../sessions/assemble.js";
import { fingerprintOf, isUnchanged } from "../sessions/fingerprint.js";
import { readStoredSessions } from "../sessions/stored-sessions.js";
import { readSessionRows } from "../signal-store/sessions.js";
import { detectorOf, type Seen, type StoredSignal, widenSeen } from "../signal-store/signals/signals.js";
import { type Db, nextRevision } from "../signal-store/store.js";
import type { SessionRow } from "../signal-store/tables.js";
import { factOf } from "../warehouse/facts.js";
import type { Evaluation } from "../warehouse/verdicts.js";
import { writeFacts } from "../warehouse/write-facts.js";
import { evaluatorOf } from "./compiled-signals.js";
import { fillInAnswers } from "./judge/fill-in.js";
import { fillInLabels } from "./labelled.js";

export interface SettledEvaluation extends Evaluation {
  row: SessionRow;
  traceDays: ReadonlyMap<string, number>;
}

export interface Evaluated {
  evaluations: SettledEvaluation[];
  /** Sessions that belong in no count, and sessions whose traces the warehouse did not return. */
  emptied: SessionRow[];
  unread: SessionRow[];
}

export interface EvaluateOptions {
  rows: SessionRow[];
  signals: StoredSignal[];
  revision: number;
  /** Leaves a session that is older than a detector version to that version's backfill. */
  liveOnly?: boolean;
}

/** Evaluates the sessions, and writes nothing yet. `rows` must have been read no earlier than `revision` was taken. */
export async function evaluateRows(
  pipeline: Pipeline,
  { rows, signals, revision, liveOnly }: EvaluateOptions,
): Promise<Evaluated> {
  const result: Evaluated = { evaluations: [], emptied: [], unread: [] };
  const pace = createPacer();
  for await (const { row, isEmpty, records, traceDays } of readStoredSessions(pipeline, rows)) {
    if (!records) {
      (isEmpty ? result.emptied : result.unread).push(row);
      continue;
    }
    const session = assembleSession(records, pipeline.config);
    const fingerprint = fingerprintOf(records);
    const settledRevision = isUnchanged(row.fingerprint, records, fingerprint) ? row.settledRevision : revision;
    result.evaluations.push({
      sessionKey: row.key,
      named: row.named === 1,
      session,
      verdicts: [],
      row,
      traceDays,
      fingerprint,
      settledRevision,
    });
    await pace();
  }
  for (const signal of signals) {
    const { signalKey, version } = detectorOf(signal);
    const isLive = ({ settledRevision }: SettledEvaluation): boolean => settledRevision > signal.watchRevision;
    const due = liveOnly ? result.evaluations.filter(isLive) : result.evaluations;
    const outcomes = await (await evaluatorOf(pipeline, signal)).evaluateAll(due.map(({ session }) => session));
    for (const [index, evaluation] of due.entries()) {
      const outcome = outcomes[index];
      // Spreading an object here gives each verdict a shape of its own, which slows everything that reads them.
      if (outcome) evaluation.verdicts.push({ signalKey, version, live: isLive(evaluation), outcome });
    }
    await fillInAnswers(pipeline, signal, { evaluations: result.evaluations, revision });
    await fillInLabels(pipeline, signal, result.evaluations);
    await pace();
  }
  return result;
}

/** Gives the keys of the sessions that met a later writer, and must be evaluated again. */
export async function storeEvaluated(
  { warehouse, config }: Pipeline,
  { evaluations, emptied }: Evaluated,
  revision: number,
): Promise<Set<string>> {
  const facts = evaluations.map((evaluation) => factOf(evaluation, config.attributes.cohorts));
  return (await writeFacts(warehouse, { revision, facts, withdrawn: emptied.map((row) => row.key) })).superseded;
}

/** Keeps first and last seen in the store, where they outlive the verdicts and any window. */
export async function recordSeen(tx: Db, evaluations: Evaluation[]): Promise<void> {
  const seen = new Map<string, Seen>();
  for (const { signalKey, version, outcome } of evaluations.flatMap((evaluation) => evaluation.verdicts)) {
    for (const { atMs } of outcome.occurrences) {
      const { firstSeenMs = atMs, lastSeenMs = atMs } = seen.get(signalKey) ?? {};
      seen.set(signalKey, {
        version,
        firstSeenMs: Math.min(firstSeenMs, atMs),
        lastSeenMs: Math.max(lastSeenMs, atMs),
      });
    }
  }
  await widenSeen(tx, seen);
}

/**
 * Evaluates some signals outside the work queue, and never regresses one. Pass at most a few hundred keys. A session
 * that no worker has taken yet is left to the worker.
 */
export async function evaluateSessions(
  pipeline: Pipeline,
  keys: string[],
  signals: StoredSignal[],
): Promise<Evaluation[]> {
  const { store } = pipeline;
  const evaluations: Evaluation[] = [];
  for (let left = keys; left.length; ) {
    const revision = await store.transaction((tx) => nextRevision(tx, pipeline.now()));
    const rows = (await readSessionRows(store.db, left)).filter((row) => row.leaseRevision !== null);
    const evaluated = await evaluateRows(pipeline, { rows, signals, revision });
    const superseded = await storeEvaluated(pipeline, evaluated, revision);
    evaluations.push(...evaluated.evaluations.filter(({ sessionKey }) => !superseded.has(sessionKey)));
    left = [...superseded];
  }
  if (evaluations.length) await store.transaction((tx) => recordSeen(tx, evaluations));
  return evaluations;
}
