import type { HistoryEntry } from "../../schemas/api/signals.js";
import { iso } from "../../schemas/time.js";
import { type Db, nextRevision } from "../store.js";

/** Who does something, and when. */
export interface Act {
  actor: string;
  nowMs: number;
}

/** The actor of what no person did. */
export const SYSTEM = "signals";

export async function recordHistory(
  tx: Db,
  signalId: string,
  { actor, nowMs, action, note }: Act & { action: string; note: string },
): Promise<void> {
  const revision = await nextRevision(tx, nowMs);
  await tx.insertInto("history").values({ revision, signalId, atMs: nowMs, actor, action, note }).execute();
}

/** Oldest first. */
export async function readHistory(db: Db, signalId: string): Promise<HistoryEntry[]> {
  const rows = await db
    .selectFrom("history")
    .selectAll()
    .where("signalId", "=", signalId)
    .orderBy("revision")
    .execute();
  return rows.map(({ atMs, actor, action, note }) => ({ at: iso(atMs), actor, action, note }));
}
