import type { Db } from "../store.js";
import type { BackfillRow } from "../tables.js";
import type { StoredSignal } from "./signals.js";

/** The backfill of the signal's current version. */
export function findBackfill(db: Db, signal: StoredSignal): Promise<BackfillRow | undefined> {
  const rows = db.selectFrom("backfills").selectAll().where("signalId", "=", signal.id);
  return rows.where("detectorVersion", "=", signal.detectorVersion).executeTakeFirst();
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

/** The run that is under way, if it reaches back to `fromMs`; otherwise a new one, which is not saved or counted yet. */
export async function planBackfill(db: Db, signal: StoredSignal, fromMs: number): Promise<BackfillRow> {
  const stored = await findBackfill(db, signal);
  if (stored?.finishedMs === null && stored.fromMs <= fromMs) return stored;
  const progress = {
    cursorMs: Number.MAX_SAFE_INTEGER,
    cursorKey: "",
    startRevision: 0,
    total: 0,
    done: 0,
    finishedMs: null,
  };
  return { signalId: signal.id, detectorVersion: signal.detectorVersion, fromMs, ...progress };
}

export async function saveBackfill(tx: Db, row: BackfillRow): Promise<void> {
  await tx
    .insertInto("backfills")
    .values(row)
    .onConflict((conflict) => conflict.columns(["signalId", "detectorVersion"]).doUpdateSet(row))
    .execute();
}
