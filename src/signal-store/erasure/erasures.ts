/** Erasures under way. One is written down before any of it is done, so that a crash cannot leave it half done. */
import { z } from "zod";
import { HOUR_MS, MINUTE_MS } from "../../schemas/time.js";
import { chunksOf, type Db, nextRevision } from "../store.js";
import { loneSessionKey, readTraces, tracesOfSessions } from "../traces.js";
import { deny, FOR_EVER_MS, subjectHash } from "./deny-list.js";

declare module "../tables.js" {
  interface Tables {
    erasures: {
      revision: number;
      /** JSON lists. */
      sessionKeys: string;
      traceIds: string;
      startedMs: number;
      dueMs: number;
      /** 0 while deleted rows may still be readable in the files. */
      isScrubbed: number;
    };
  }
}

/** A worker or a judge that had read a session may write about it after the erasure, which is therefore repeated. */
const FIRST_SWEEP_MS = MINUTE_MS;
const LAST_SWEEP_MS = HOUR_MS;

export interface Targets {
  sessionKeys: string[];
  traceIds: string[];
}

export interface PendingErasure extends Targets {
  revision: number;
  startedMs: number;
  isScrubbed: boolean;
}

/** Refuses the sessions from now on, and makes their content unreadable. A trace takes its whole session with it. */
export async function startErasure(tx: Db, targets: Targets, nowMs: number): Promise<PendingErasure> {
  const named = [...(await readTraces(tx, targets.traceIds)).values()];
  const keys = [...new Set([...targets.sessionKeys, ...named.flatMap((trace) => trace.sessionKey ?? [])])];
  const stored = [...named, ...(await tracesOfSessions(tx, keys))];
  const traceIds = [...new Set([...targets.traceIds, ...stored.map((trace) => trace.id)])];
  const revision = await nextRevision(tx, nowMs);
  const hashes = [
    ...keys.map((key) => subjectHash("session key", key)),
    ...traceIds.map((id) => subjectHash("trace", id)),
  ];
  await deny(tx, hashes, { untilMs: FOR_EVER_MS, revision });
  for (const chunk of chunksOf(traceIds)) await tx.deleteFrom("traces").where("id", "in", chunk).execute();
  // Before its root came, a trace may have been evaluated as a session of its own.
  const sessionKeys = [...new Set([...keys, ...traceIds.map(loneSessionKey)])];
  const isScrubbed = !stored.length;
  await tx
    .insertInto("erasures")
    .values({
      revision,
      sessionKeys: JSON.stringify(sessionKeys),
      traceIds: JSON.stringify(traceIds),
      startedMs: nowMs,
      dueMs: nowMs + FIRST_SWEEP_MS,
      isScrubbed: Number(isScrubbed),
    })
    .execute();
  return { revision, sessionKeys, traceIds, startedMs: nowMs, isScrubbed };
}

const listOf = (json: string): string[] => z.array(z.string()).parse(JSON.parse(json));

export async function dueErasures(db: Db, nowMs: number): Promise<PendingErasure[]> {
  const rows = await db.selectFrom("erasures").selectAll().where("dueMs", "<=", nowMs).limit(500).execute();
  return rows.map(({ revision, sessionKeys, traceIds, startedMs, isScrubbed }) => ({
    revision,
    sessionKeys: listOf(sessionKeys),
    traceIds: listOf(traceIds),
    startedMs,
    isScrubbed: isScrubbed === 1,
  }));
}

export async function markUnscrubbed(db: Db, erasures: PendingErasure[]): Promise<void> {
  const revisions = erasures.map((erasure) => erasure.revision);
  await db.updateTable("erasures").set({ isScrubbed: 0 }).where("revision", "in", revisions).execute();
}

/** Schedules each erasure's next sweep, or ends it. `sweptMs` is when this sweep began. */
export async function finishSweep(tx: Db, erasures: PendingErasure[], sweptMs: number): Promise<void> {
  for (const { revision, startedMs } of erasures) {
    const dueMs = [startedMs + FIRST_SWEEP_MS, startedMs + LAST_SWEEP_MS].find((ms) => ms > sweptMs);
    if (dueMs)
      await tx.updateTable("erasures").set({ dueMs, isScrubbed: 1 }).where("revision", "=", revision).execute();
    else await tx.deleteFrom("erasures").where("revision", "=", revision).execute();
  }
}
