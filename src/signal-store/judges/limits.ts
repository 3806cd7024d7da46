/** What holds a signal's judge back: the money spent on it each UTC day, and a pause after a failure. */
import { sql } from "kysely";
import { DAY_MS, floorTo } from "../../schemas/time.js";
import type { Db } from "../store.js";

export interface Spend {
  calls: number;
  costUsd: number;
}

export type PauseCause = "outage" | "rate limit" | "quota" | "configuration" | "budget";

export interface Pause {
  signalId: string;
  cause: PauseCause;
  problem: string;
  /** Pauses in a row, with no answer between them. */
  failures: number;
  untilMs: number;
}

declare module "../tables.js" {
  interface Tables {
    judgeSpend: Spend & { dayMs: number; signalId: string };
    judgePauses: Pause;
  }
}

export async function addSpend(tx: Db, signalId: string, spend: Spend, atMs: number): Promise<void> {
  await tx
    .insertInto("judgeSpend")
    .values({ dayMs: floorTo(atMs, DAY_MS), signalId, ...spend })
    .onConflict((c) =>
      c.columns(["dayMs", "signalId"]).doUpdateSet({
        calls: sql`"judgeSpend".calls + excluded.calls`,
        costUsd: sql`"judgeSpend"."costUsd" + excluded."costUsd"`,
      }),
    )
    .execute();
}

/** By signal id, for the UTC day of `atMs`. */
export async function readSpend(db: Db, atMs: number): Promise<Map<string, Spend>> {
  const rows = await db.selectFrom("judgeSpend").selectAll().where("dayMs", "=", floorTo(atMs, DAY_MS)).execute();
  return new Map(rows.map(({ signalId, calls, costUsd }) => [signalId, { calls, costUsd }]));
}

/** By signal id. A pause that has run out stays until an answer shows that the problem is gone. */
export async function readPauses(db: Db): Promise<Map<string, Pause>> {
  const rows = await db.selectFrom("judgePauses").selectAll().execute();
  return new Map(rows.map((row) => [row.signalId, row]));
}

export async function savePause(tx: Db, pause: Pause): Promise<void> {
  await tx
    .insertInto("judgePauses")
    .values(pause)
    .onConflict((c) => c.column("signalId").doUpdateSet(pause))
    .execute();
}

/** A pause that is still running was caused by a request that ended later than this one began, so it stays. */
export async function clearPause(tx: Db, signalId: string): Promise<void> {
  await tx.deleteFrom("judgePauses").where("signalId", "=", signalId).where("untilMs", "<=", Date.now()).execute();
}

/** Lets every job be tried now, unless the endpoint itself asked us to wait. */
export async function endJudgeWaits(tx: Db): Promise<void> {
  await tx.updateTable("judgePauses").set({ untilMs: 0 }).where("cause", "!=", "rate limit").execute();
  await tx.updateTable("judgeQueue").set({ dueMs: 0 }).where("dueMs", ">", 0).execute();
}
