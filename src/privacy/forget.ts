/** Erases users and sessions from the warehouse, the store and their files. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Pipeline } from "../ingest/pipeline.js";
import type { Erasure } from "../schemas/api/erasure.js";
import { deny, FOR_EVER_MS, subjectHash } from "../signal-store/erasure/deny-list.js";
import {
  dueErasures,
  finishSweep,
  markUnscrubbed,
  type PendingErasure,
  startErasure,
} from "../signal-store/erasure/erasures.js";
import {
  deleteSessionData,
  findStored,
  readLasting,
  type Subjects,
  scrubStore,
} from "../signal-store/erasure/session-data.js";
import { deleteFeedback } from "../signal-store/feedback.js";
import { readSessionRows } from "../signal-store/sessions.js";
import { tracesOfSessions } from "../signal-store/traces.js";
import { deleteSessions, deleteStaleRollups, findSessionKeys, removeOldParts } from "../warehouse/erasure.js";

/** Safe to repeat, and cheap when nothing is left. */
async function sweep({ store, warehouse, now }: Pipeline, erasures: PendingErasure[]): Promise<void> {
  const sweptMs = now();
  const sessionKeys = erasures.flatMap((erasure) => erasure.sessionKeys);
  const traceIds = erasures.flatMap((erasure) => erasure.traceIds);
  // Should this sweep break off, the next may find no rows and must still clean the files.
  await markUnscrubbed(store.db, erasures);
  const wasInStore = await store.transaction((tx) => deleteSessionData(tx, sessionKeys));
  const wasInWarehouse = await deleteSessions(warehouse, { sessionKeys, traceIds });
  const isUnscrubbed = wasInStore || wasInWarehouse || erasures.some((erasure) => !erasure.isScrubbed);
  if ((await deleteStaleRollups(warehouse)) || isUnscrubbed) await removeOldParts(warehouse);
  if (isUnscrubbed) await scrubStore(store.db);
  await store.transaction((tx) => finishSweep(tx, erasures, sweptMs));
}

export async function sweepDueErasures(pipeline: Pipeline): Promise<void> {
  const due = await dueErasures(pipeline.store.db, pipeline.now());
  if (due.length) await sweep(pipeline, due);
}

/** A worker that holds one of the sessions is about to write its verdicts. A lease ends by itself. */
async function waitForWorkers({ store }: Pipeline, sessionKeys: string[]): Promise<void> {
  while ((await readSessionRows(store.db, sessionKeys)).some((row) => row.leasedUntilMs > Date.now())) await sleep(50);
}

export interface ForgetOptions {
  /** The ids as the collector writes them now. These are refused from now on. */
  subjects: Subjects;
  /** The ids as they may have been stored under other redaction settings. */
  earlierSpellings: Subjects;
  dryRun: boolean;
}

export async function forget(
  pipeline: Pipeline,
  { subjects, earlierSpellings, dryRun }: ForgetOptions,
): Promise<Erasure> {
  const { store, warehouse, now } = pipeline;
  const userIds = [...new Set([...subjects.userIds, ...earlierSpellings.userIds])];
  const sessionIds = [...new Set([...subjects.sessionIds, ...earlierSpellings.sessionIds])];
  // Verdicts outlive the store's rows.
  const evaluated = [
    ...(await findSessionKeys(warehouse, "userId", userIds)),
    ...(await findSessionKeys(warehouse, "sessionId", sessionIds)),
  ];
  const { report, erasure } = await store.transaction(async (tx) => {
    const stored = await findStored(tx, { userIds, sessionIds });
    const sessionKeys = [...new Set([...stored.sessionKeys, ...evaluated])];
    const report: Erasure = {
      dryRun,
      sessions: sessionKeys.length,
      traces: stored.traceIds.length + (await tracesOfSessions(tx, sessionKeys)).length,
      ...(await readLasting(tx, sessionKeys)),
    };
    if (dryRun) return { report };
    const erasure = await startErasure(tx, { sessionKeys, traceIds: stored.traceIds }, now());
    const { revision } = erasure;
    // A user may come back. A session may not, since each later turn resends the conversation.
    await deny(
      tx,
      subjects.userIds.map((id) => subjectHash("user", id)),
      { untilMs: now(), revision },
    );
    await deny(
      tx,
      subjects.sessionIds.map((id) => subjectHash("session id", id)),
      { untilMs: FOR_EVER_MS, revision },
    );
    const hadFeedback = await deleteFeedback(tx, sessionIds);
    return { report, erasure: { ...erasure, isScrubbed: erasure.isScrubbed && !hadFeedback } };
  });
  if (erasure) {
    await waitForWorkers(pipeline, erasure.sessionKeys);
    await sweep(pipeline, [erasure]);
  }
  return report;
}
