/** Works out what an erasure takes. */
import { subjectHash } from "../signal-store/erasure/deny-list.js";
import type { ErasurePlan } from "../signal-store/erasure/erasures.js";
import { type Member, readMembers } from "../warehouse/members.js";
import { loneSessionKey } from "./identity.js";
import type { Engines } from "./pipeline.js";

export interface Wanted {
  /** Sessions to erase whoever is in them. */
  sessions: string[];
  /** Sessions in which one of `userIds` appears. */
  usersSessions: string[];
  userIds: string[];
  /** Whole traces to erase besides. */
  traceIds: string[];
}

/** How an erasure names a member's records. */
export const targetOf = ({ traceId, session, isSplit }: Pick<Member, "traceId" | "session" | "isSplit">): string =>
  isSplit ? `${traceId}/${session}` : traceId;

export const isWholeTrace = (target: string): boolean => !target.includes("/");
export const traceOf = (target: string): string => target.split("/")[0] ?? "";

/**
 * A user's session goes whole, with its traces that name no user. But where other users share it, as they do when its id
 * is a constant, only that user's traces go, and what was derived from the session is made again from the rest.
 */
export async function planErasure({ warehouse }: Engines, wanted: Wanted): Promise<ErasurePlan> {
  const sessions = [...new Set([...wanted.sessions, ...wanted.usersSessions])];
  const [named, users] = [new Set(wanted.sessions), new Set(wanted.userIds)];
  const members = (await readMembers(warehouse, sessions)).filter(({ gone }) => !gone);
  const strangers = members.filter(({ session, userId }) => !named.has(session) && userId && !users.has(userId));
  const shared = new Set(strangers.map(({ session }) => session));
  const erased = members.filter(({ session, userId }) => !shared.has(session) || users.has(userId));
  const traceIds = [...new Set([...wanted.traceIds, ...erased.map(targetOf)])];
  const whole = sessions.filter((key) => !shared.has(key));
  const theirs = sessions.filter((key) => !named.has(key));
  return {
    traceIds,
    // Before its root came, a trace may have been evaluated as a session of its own.
    sessionKeys: [...new Set([...sessions, ...traceIds.map((target) => loneSessionKey(traceOf(target)))])],
    refused: [
      ...traceIds.map((id) => subjectHash("trace", id)),
      ...whole.map((key) => subjectHash("session key", key)),
      // A user may come back. Their part in a session may not, since each later turn resends the conversation.
      ...theirs.flatMap((key) => ["", ...users].map((user) => subjectHash("session user", key + user))),
    ],
  };
}
