/** Keeps what was erased from coming back through a redelivery or a late batch. */
import { allow, deniedUntil, subjectHash } from "../signal-store/erasure/deny-list.js";
import { startErasure } from "../signal-store/erasure/erasures.js";
import { deleteMembers } from "../warehouse/erasure.js";
import type { TraceSummary } from "../warehouse/traces.js";
import { isWholeTrace, planErasure, targetOf } from "./erasure-plan.js";
import { type SessionIdentity, sessionsOfTrace } from "./identity.js";
import type { Engines } from "./pipeline.js";

export const ERASED = "erased with signals forget";

function hashesOf(trace: TraceSummary, identity: SessionIdentity) {
  const { session, sessionId, userId } = identity;
  return {
    trace: subjectHash("trace", trace.traceId),
    part: subjectHash("trace", targetOf({ ...identity, traceId: trace.traceId })),
    id: subjectHash("session id", sessionId),
    feedback: subjectHash("feedback", sessionId),
    key: subjectHash("session key", session),
    user: subjectHash("user", userId),
    usersPart: subjectHash("session user", session + userId),
    forUsersSake: subjectHash("session user", session),
  };
}

/**
 * Gives the traces, and the parts of traces, that must not be stored, as `targetOf` names them. Since often only the root
 * span names the user, other spans may be stored already, and this starts their erasure.
 */
export async function findDenied(engines: Engines, traces: TraceSummary[]): Promise<Set<string>> {
  const { config, store, warehouse, now } = engines;
  const parts = traces.flatMap((trace) =>
    sessionsOfTrace(trace, config).map((identity) => ({ ...identity, ...trace, hashes: hashesOf(trace, identity) })),
  );
  const untilMs = await deniedUntil(
    store.db,
    parts.flatMap(({ hashes }) => Object.values(hashes)),
  );
  const denied = new Set<string>();
  const reopened: string[] = [];
  const unlisted: typeof parts = [];
  const late: typeof parts = [];
  for (const part of parts) {
    const { hashes, userId, startMs } = part;
    const isLate = userId !== "" && startMs <= (untilMs.get(hashes.user) ?? -Infinity);
    const isErasedUser = isLate || (userId !== "" && untilMs.has(hashes.usersPart));
    const isStranger = userId !== "" && !isErasedUser && untilMs.has(hashes.forUsersSake);
    const isFeedback = !part.hasSpans && userId === "" && untilMs.has(hashes.feedback);
    const isClosed = untilMs.has(hashes.id) || (untilMs.has(hashes.key) && !isStranger) || isFeedback;
    if (isStranger && !isClosed && untilMs.has(hashes.key)) reopened.push(hashes.key);
    if (untilMs.has(hashes.trace)) denied.add(part.traceId);
    else if (isErasedUser || isClosed || untilMs.has(hashes.part)) {
      denied.add(targetOf(part));
      unlisted.push(part);
      if (isLate && !untilMs.has(hashes.usersPart)) late.push(part);
    } else if (part.hasSpans && userId !== "" && untilMs.has(hashes.feedback)) reopened.push(hashes.feedback);
  }
  await allow(store.db, reopened);
  if (unlisted.length) {
    const plan = await planErasure(engines, {
      sessions: [],
      usersSessions: late.map(({ session }) => session),
      userIds: late.map(({ userId }) => userId),
      traceIds: unlisted.map(targetOf),
    });
    await store.transaction((tx) => startErasure(tx, plan, now()));
    await deleteMembers(warehouse, plan.traceIds.filter(isWholeTrace));
  }
  return denied;
}
