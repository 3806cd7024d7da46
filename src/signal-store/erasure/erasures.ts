/** Erasures under way. One is written down before any of it is done, so that a crash cannot leave it half done. */
import { z } from "zod";
import { HOUR_MS, MINUTE_MS } from "../../schemas/time.js";
import { type Db, nextRevision } from "../store.js";
import { deny, FOR_EVER_MS } from "./deny-list.js";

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
  /** What was derived from these goes: verdicts, labels, cases and so on. */
  sessionKeys: string[];
  /** These records go. Of a trace that holds several sessions, one is named as TRACE/KEY, with that session's key. */
  traceIds: string[];
}

export interface ErasurePlan extends Targets {
  /** The hashes to put on the deny-list. */
  refused: string[];
}

export interface PendingErasure extends Targets {
  revision: number;
  startedMs: number;
  isScrubbed: boolean;
}

export async function startErasure(tx: Db, plan: ErasurePlan, nowMs: number): Promise<PendingErasure> {
  const { sessionKeys, traceIds, refused } = plan;
  const revision = await nextRevision(tx, nowMs);
  await deny(tx, refused, { untilMs: FOR_EVER_MS, revision });
  await tx
    .insertInto("erasures")
    .values({
      revision,
      sessionKeys: JSON.stringify(sessionKeys),
      traceIds: JSON.stringify(traceIds),
      startedMs: nowMs,
      dueMs: nowMs + FIRST_SWEEP_MS,
      isScrubbed: 1,
    })
    .execute();
  return { revision, sessionKeys, traceIds, startedMs: nowMs, isScrubbed: true };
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
