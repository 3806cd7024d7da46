/** Turns stored sessions into stored verdicts. Live work, backfills, judges and labels all come through here. */

import type { Pipeline } from "../ingest/pipeline.js";
import { createPacer } from "../runtime/pacing.js";
import type { SessionRecords } from "../schemas/records.js";
import { assembleSession } from "../sessions/assemble.js";
import { readStoredSessions } from "../sessions/stored-sessions.js";
import { recordChange } from "../signal-store/changes.js";
import { readSessionRows } from "../signal-store/sessions.js";
import { detectorOf, type Seen, type StoredSignal, widenSeen } from "../signal-store/signals/signals.js";
import { type Db, nextRevision } from "../signal-store/store.js";
import type { SessionRow } from "../signal-store/tables.js";
import { type Evaluation, writeVerdicts } from "../warehouse/verdicts.js";
import { evaluatorOf } from "./compiled-signals.js";
import { fillInAnswers } from "./judge/fill-in.js";
import { fillInLabels } from "./labelled.js";

export interface SettledEvaluation extends Evaluation {
  row: SessionRow;
  traceDays: ReadonlyMap<string, number>;
  fingerprint: string;
  settledRevision: number;
}

export interface Evaluated {
  evaluations: SettledEvaluation[];
  /** Sessions with no trace left, and sessions whose traces the warehouse did not return. */
  emptied: SessionRow[];
  unread: SessionRow[];
}

/** A redelivery leaves this as it was, so an old session does not become news for a newer detector. */
const fingerprintOf = ({ spans, logs, feedback }: SessionRecords): string =>
  `${spans.length} ${logs.length} ${JSON.stringify(feedback.length > 1 ? feedback : (feedback[0]?.scores ?? {}))}`;

export interface EvaluateOptions {
  rows: SessionRow[];
  signals: StoredSignal[];
  revision: number;
  /** Leaves a session that is older than a detector version to that version's backfill. */
  liveOnly?: boolean;
}

/** Evaluates the sessions and writes their verdicts. `rows` must have been read no earlier than `revision` was taken. */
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
    const settledRevision = fingerprint === row.fingerprint ? row.settledRevision : revision;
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
    const { signalId, version } = detectorOf(signal);
    const isLive = ({ settledRevision }: SettledEvaluation): boolean => settledRevision > signal.watchRevision;
    const due = liveOnly ? result.evaluations.filter(isLive) : result.evaluations;
    const outcomes = await (await evaluatorOf(pipeline, signal)).evaluateAll(due.map(({ session }) => session));
    for (const [index, evaluation] of due.entries()) {
      const outcome = outcomes[index];
      // Spreading an object here gives each verdict a shape of its own, which slows everything that reads them.
      if (outcome) evaluation.verdicts.push({ signalId, version, live: isLive(evaluation), outcome });
    }
    await fillInAnswers(pipeline, signal, { evaluations: result.evaluations, revision });
    await fillInLabels(pipeline, signal, result.evaluations);
    await pace();
  }
  await writeVerdicts(pipeline.warehouse, result.evaluations, {
    revision,
    cohorts: pipeline.config.attributes.cohorts,
  });
  return result;
}

/** The earliest session end that these evaluations add a verdict at, or take one away from. */
export function earliestChangeMs({ evaluations, emptied }: Evaluated): number {
  const before = [...evaluations.map(({ row }) => row), ...emptied].map((row) => row.evaluatedActiveMs ?? row.activeMs);
  return Math.min(...before, ...evaluations.map(({ session }) => session.endedAt.getTime()));
}

/** Keeps first and last seen in the store, where they outlive the verdicts and any window. */
export async function recordSeen(tx: Db, evaluations: Evaluation[]): Promise<void> {
  const seen = new Map<string, Seen>();
  for (const { signalId, version, outcome } of evaluations.flatMap((evaluation) => evaluation.verdicts)) {
    for (const { atMs } of outcome.occurrences) {
      const { firstSeenMs = atMs, lastSeenMs = atMs } = seen.get(signalId) ?? {};
      seen.set(signalId, { version, firstSeenMs: Math.min(firstSeenMs, atMs), lastSeenMs: Math.max(lastSeenMs, atMs) });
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
  const revision = await store.transaction((tx) => nextRevision(tx, pipeline.now()));
  const rows = (await readSessionRows(store.db, keys)).filter((row) => row.leaseRevision !== null);
  const evaluated = await evaluateRows(pipeline, { rows, signals, revision });
  if (!evaluated.evaluations.length) return [];
  await store.transaction(async (tx) => {
    const signalIds = signals.map((signal) => signal.id);
    await recordChange(tx, { fromMs: earliestChangeMs(evaluated), nowMs: pipeline.now(), signalIds });
    await recordSeen(tx, evaluated.evaluations);
  });
  return evaluated.evaluations;
}
