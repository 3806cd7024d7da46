/** Sessions that wait for a judge. Waits and leases go by the real clock. */
import { sql } from "kysely";
import { MINUTE_MS } from "../../schemas/time.js";
import { chunksOf, type Db } from "../store.js";

export interface JudgeJob {
  sessionKey: string;
  signalId: string;
  version: number;
  /** Of the evaluation that last asked for it. */
  revision: number;
  /** 0 when the answer is wanted only to score a label. */
  writesVerdict: number;
  activeMs: number;
  queuedMs: number;
  attempts: number;
  dueMs: number;
  leasedUntilMs: number;
}

declare module "../tables.js" {
  interface Tables {
    judgeQueue: JudgeJob;
  }
}

export const JUDGE_LEASE_MS = MINUTE_MS / 2;

export type NewJudgeJob = Omit<JudgeJob, "attempts" | "dueMs" | "leasedUntilMs">;

/** A job that is queued already keeps its lease and its place. One for a newer detector version is not replaced. */
export async function queueJudgeJobs(db: Db, jobs: NewJudgeJob[]): Promise<void> {
  for (const chunk of chunksOf(jobs)) {
    await db
      .insertInto("judgeQueue")
      .values(chunk.map((job) => ({ ...job, attempts: 0, dueMs: 0, leasedUntilMs: 0 })))
      .onConflict((c) =>
        c
          .columns(["sessionKey", "signalId"])
          .doUpdateSet(({ ref }) => ({
            version: ref("excluded.version"),
            revision: ref("excluded.revision"),
            activeMs: ref("excluded.activeMs"),
            // A job that only waited for its session to go quiet need wait no more.
            dueMs: sql`CASE WHEN "judgeQueue".attempts = 0 THEN 0 ELSE "judgeQueue"."dueMs" END`,
            writesVerdict: sql`CASE WHEN "judgeQueue".version = excluded.version AND "judgeQueue"."writesVerdict" = 1
                               THEN 1 ELSE excluded."writesVerdict" END`,
          }))
          .whereRef("judgeQueue.version", "<=", "excluded.version"),
      )
      .execute();
  }
}

function jobsOf(db: Db, signalId: string, queuedByMs: number) {
  return db
    .selectFrom("judgeQueue")
    .where("judgeQueue.signalId", "=", signalId)
    .where("judgeQueue.queuedMs", "<=", queuedByMs);
}

/** Newest first, so that a backfill never holds up live traffic. A job that has failed lets the others pass. */
export function dueJudgeJobs(
  db: Db,
  { signalId, limit, queuedByMs }: { signalId: string; limit: number; queuedByMs: number },
): Promise<JudgeJob[]> {
  return jobsOf(db, signalId, queuedByMs)
    .selectAll("judgeQueue")
    .where("judgeQueue.dueMs", "<=", Date.now())
    .where("judgeQueue.leasedUntilMs", "<=", Date.now())
    .orderBy("judgeQueue.attempts")
    .orderBy("judgeQueue.activeMs", "desc")
    .limit(limit)
    .execute();
}

/** When the signal's next job may be tried, if no worker holds it. Null if it has none. */
export async function nextJudgeDueMs(db: Db, signalId: string, queuedByMs: number): Promise<number | null> {
  const { dueMs } = await jobsOf(db, signalId, queuedByMs)
    .select(({ fn }) => fn.min<number | null>("judgeQueue.dueMs").as("dueMs"))
    .executeTakeFirstOrThrow();
  return dueMs;
}

export async function updateJudgeJobs(db: Db, jobs: JudgeJob[], values: Partial<JudgeJob>): Promise<void> {
  for (const { sessionKey, signalId } of jobs) {
    await db
      .updateTable("judgeQueue")
      .set(values)
      .where("sessionKey", "=", sessionKey)
      .where("signalId", "=", signalId)
      .execute();
  }
}

/** A job that was asked for again since it was leased stays in the queue. */
export async function finishJudgeJobs(tx: Db, jobs: JudgeJob[]): Promise<void> {
  for (const { sessionKey, signalId, revision } of jobs) {
    await tx
      .deleteFrom("judgeQueue")
      .where("sessionKey", "=", sessionKey)
      .where("signalId", "=", signalId)
      .where("revision", "=", revision)
      .execute();
  }
}

export async function readJudgeBacklog(db: Db): Promise<Map<string, { queued: number; oldestQueuedMs: number }>> {
  const rows = await db
    .selectFrom("judgeQueue")
    .innerJoin("signals", (join) => join.onRef("id", "=", "signalId").onRef("detectorVersion", "=", "version"))
    .select(({ fn }) => ["signalId", fn.countAll<number>().as("queued"), fn.min("queuedMs").as("oldestQueuedMs")])
    .groupBy("signalId")
    .execute();
  return new Map(rows.map(({ signalId, ...backlog }) => [signalId, backlog]));
}
