/**
 * Erases users and sessions from the warehouse, the store and their files.
 *
 * 1. The subjects go on the deny-list, so that intake refuses them from now on.
 * 2. The index tells which traces and sessions are theirs. Those are written down as an erasure, and refused too.
 * 3. A *sweep* deletes their records and all that was derived from them, and has the engines remove the old files.
 * 4. The sweep is repeated after a minute and after an hour, for whatever a worker or a judge was still writing.
 */

import { isWholeTrace, planErasure, traceOf } from "../ingest/erasure-plan.js";
import type { Pipeline } from "../ingest/pipeline.js";
import { touchSessions } from "../ingest/queue.js";
import type { Erasure } from "../schemas/api/erasure.js";
import { deny, FOR_EVER_MS, markListChanged, subjectHash } from "../signal-store/erasure/deny-list.js";
import {
  dueErasures,
  type ErasurePlan,
  finishSweep,
  markUnscrubbed,
  type PendingErasure,
  startErasure,
} from "../signal-store/erasure/erasures.js";
import {
  deleteSessionData,
  findKept,
  readLasting,
  type Subjects,
  scrubStore,
} from "../signal-store/erasure/session-data.js";
import { deleteFeedback } from "../signal-store/feedback.js";
import { nextRevision } from "../signal-store/store.js";
import {
  deleteMembers,
  deleteSessions,
  deleteStaleRollups,
  findLooseTraces,
  findSessionKeys,
  removeOldParts,
} from "../warehouse/erasure.js";
import { findSessions, type Member, readMembers } from "../warehouse/members.js";
import { readTraces } from "../warehouse/traces.js";
import { erasePieces } from "./segments.js";

/** Safe to repeat, and cheap when nothing is left. */
async function sweep(pipeline: Pipeline, erasures: PendingErasure[]): Promise<void> {
  const { store, warehouse, queue, now } = pipeline;
  const sweptMs = now();
  const sessionKeys = [...new Set(erasures.flatMap((erasure) => erasure.sessionKeys))];
  const targets = [...new Set(erasures.flatMap((erasure) => erasure.traceIds))];
  const traceIds = targets.filter(isWholeTrace);
  const splitIds = [...new Set(targets.filter((target) => !isWholeTrace(target)).map(traceOf))];
  // Should this sweep break off, the next may find no rows and must still clean the files.
  await markUnscrubbed(store.db, erasures);
  const found = [await deleteMembers(warehouse, traceIds), await erasePieces(pipeline, targets)];
  // A batch that had read one of the sessions is about to write its verdicts.
  await queue.underWay();
  found.push(await store.transaction((tx) => deleteSessionData(tx, sessionKeys)));
  found.push(await deleteSessions(warehouse, { sessionKeys, traceIds, splitIds }));
  const neighbours = [...(await readTraces(warehouse, splitIds)).values()].flatMap((trace) => trace.sessions);
  const shared = (await readMembers(warehouse, [...new Set([...sessionKeys, ...neighbours])], 1)).filter(
    ({ gone }) => !gone,
  );
  await touchSessions(
    pipeline,
    shared.map(({ session }) => session),
  );
  const isUnscrubbed = found.includes(true) || erasures.some((erasure) => !erasure.isScrubbed);
  if ((await deleteStaleRollups(warehouse)) || isUnscrubbed) await removeOldParts(warehouse);
  if (isUnscrubbed) await scrubStore(store.db);
  await store.transaction((tx) => finishSweep(tx, erasures, sweptMs));
}

export async function sweepDueErasures(pipeline: Pipeline): Promise<void> {
  const due = await dueErasures(pipeline.store.db, pipeline.now());
  if (due.length) await sweep(pipeline, due);
}

/** The ids of these sessions that nobody else's session has. Feedback that names only such an id is the users' own. */
async function ownIds({ warehouse }: Pipeline, members: Member[], userIds: string[]): Promise<string[]> {
  const ids = [...new Set(members.filter(({ named }) => named).map(({ sessionId }) => sessionId))];
  const [keys, users] = [new Set(members.map(({ session }) => session)), new Set(["", ...userIds])];
  const shared = new Set([
    ...members.filter(({ userId }) => !users.has(userId)).map(({ sessionId }) => sessionId),
    ...(await findSessions(warehouse, ids)).filter(({ key }) => !keys.has(key)).map(({ id }) => id),
  ]);
  return ids.filter((id) => !shared.has(id));
}

interface Found extends ErasurePlan {
  sessions: string[];
  /** Without those that a trace made up alone for a while, and then left. */
  sessionCount: number;
  feedbackIds: string[];
}

async function find(pipeline: Pipeline, subjects: Subjects): Promise<Found> {
  const { store, warehouse } = pipeline;
  // Verdicts outlive the index, and labels and cases outlive the verdicts.
  const keysOf = async (some: Partial<Subjects>): Promise<string[]> => [
    ...(await findSessionKeys(warehouse, "members", some)),
    ...(await findSessionKeys(warehouse, "facts", some)),
    ...(await findKept(store.db, { userIds: [], sessionIds: [], ...some })),
  ];
  const { userIds, sessionIds } = subjects;
  const [named, usersSessions] = [await keysOf({ sessionIds }), await keysOf({ userIds })];
  const sessions = [...new Set([...named, ...usersSessions])];
  const members = await readMembers(warehouse, sessions);
  const present = members.filter(({ gone }) => !gone);
  const emptied = new Set(members.map(({ session }) => session));
  for (const { session } of present) emptied.delete(session);
  const theirs = new Set(usersSessions);
  const feedbackIds = await ownIds(
    pipeline,
    present.filter(({ session }) => theirs.has(session)),
    userIds,
  );
  const traceIds = await findLooseTraces(warehouse, { userIds, sessionIds: [...sessionIds, ...feedbackIds] });
  const plan = await planErasure(pipeline, { sessions: named, usersSessions, userIds, traceIds });
  plan.refused.push(...feedbackIds.map((id) => subjectHash("feedback", id)));
  return { ...plan, sessions, sessionCount: sessions.length - emptied.size, feedbackIds };
}

export interface ForgetOptions {
  /** The ids as the collector writes them now. These are refused from now on. */
  subjects: Subjects;
  /** The ids as they may have been stored under other redaction settings. */
  earlierSpellings: Subjects;
  dryRun: boolean;
}

/** Says whether scores were waiting under one of `sessionIds`. */
function refuse({ store, now }: Pipeline, subjects: Subjects, sessionIds: string[]): Promise<boolean> {
  return store.transaction(async (tx) => {
    const revision = await nextRevision(tx, now());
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
    await markListChanged(tx);
    return deleteFeedback(tx, sessionIds);
  });
}

export async function forget(
  pipeline: Pipeline,
  { subjects, earlierSpellings, dryRun }: ForgetOptions,
): Promise<Erasure> {
  const { store, now } = pipeline;
  const userIds = [...new Set([...subjects.userIds, ...earlierSpellings.userIds])];
  const sessionIds = [...new Set([...subjects.sessionIds, ...earlierSpellings.sessionIds])];
  const hadFeedback = !dryRun && (await refuse(pipeline, subjects, sessionIds));
  const plan = await find(pipeline, { userIds, sessionIds });
  const report = {
    dryRun,
    sessions: plan.sessionCount,
    traces: plan.traceIds.length,
    ...(await readLasting(store.db, plan.sessions)),
  };
  if (dryRun) return report;
  const start = (planned: ErasurePlan): Promise<PendingErasure> =>
    store.transaction(async (tx) => {
      await markListChanged(tx);
      return startErasure(tx, planned, now());
    });
  const hadOwnFeedback = await store.transaction((tx) => deleteFeedback(tx, plan.feedbackIds));
  const erasures = [{ ...(await start(plan)), isScrubbed: !hadFeedback && !hadOwnFeedback }];
  // A trace that names no user may have joined one of the sessions just before they were refused.
  const again = await planErasure(pipeline, { sessions: [], usersSessions: plan.sessions, userIds, traceIds: [] });
  const listed = new Set(plan.traceIds);
  if (again.traceIds.some((id) => !listed.has(id))) erasures.push(await start(again));
  await sweep(pipeline, erasures);
  return report;
}
