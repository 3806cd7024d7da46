import { countSessions } from "../sessions.js";
import type { Db } from "../store.js";
import type { BackfillRow } from "../tables.js";
import { detectorOf, type StoredSignal } from "./signals.js";

/** The backfill of the signal's current version. */
export function findBackfill(db: Db, signal: StoredSignal): Promise<BackfillRow | undefined> {
  const { signalId, version } = detectorOf(signal);
  const rows = db.selectFrom("backfills").selectAll().where("signalId", "=", signalId);
  return rows.where("detectorVersion", "=", version).executeTakeFirst();
}

/** Those of current versions of signals that are not ignored. */
export function unfinishedBackfills(db: Db): Promise<BackfillRow[]> {
  return db
    .selectFrom("backfills")
    .innerJoin("signals", (join) =>
      join.onRef("id", "=", "signalId").onRef("signals.detectorVersion", "=", "backfills.detectorVersion"),
    )
    .selectAll("backfills")
    .where("finishedMs", "is", null)
    .where("status", "!=", "ignored")
    .execute();
}

/** The run that is under way, if it reaches back to `fromMs`; otherwise a new one, which is not saved yet. */
export async function planBackfill(db: Db, signal: StoredSignal, fromMs: number): Promise<BackfillRow> {
  const stored = await findBackfill(db, signal);
  if (stored?.finishedMs === null && stored.fromMs <= fromMs) return stored;
  const progress = { cursorMs: Number.MAX_SAFE_INTEGER, cursorKey: "", done: 0, finishedMs: null };
  const total = await countSessions(db, { fromMs });
  return { signalId: signal.id, detectorVersion: signal.detectorVersion, fromMs, total, ...progress };
}

export async function saveBackfill(tx: Db, row: BackfillRow): Promise<void> {
  await tx
    .insertInto("backfills")
    .values(row)
    .onConflict((conflict) => conflict.columns(["signalId", "detectorVersion"]).doUpdateSet(row))
    .execute();
}
