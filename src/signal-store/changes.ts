/** A log of how far back verdicts have changed, from which anything cached learns what to compute again. */
import { HOUR_MS } from "../schemas/time.js";
import { type Db, nextRevision } from "./store.js";

const EVERY_SIGNAL = "";

/** Call it after the verdicts are written. Without `signalIds` it covers every signal. */
export async function recordChange(
  tx: Db,
  { fromMs, nowMs, signalIds = [EVERY_SIGNAL] }: { fromMs: number; nowMs: number; signalIds?: string[] },
): Promise<void> {
  const revision = await nextRevision(tx, nowMs);
  const rows = signalIds.map((signalId) => ({ revision, signalId, fromMs: Math.floor(fromMs) }));
  if (rows.length) await tx.insertInto("changes").values(rows).execute();
}

export interface Changes {
  /** Pass this next time. */
  revision: number;
  /** The earliest session end whose verdict may have changed, or Infinity. */
  fromMsOf(signalId: string): number;
}

interface ChangeRow {
  signalId: string;
  revision: number;
  fromMs: number;
}

function summarise(db: Db, operator: ">" | "<=", revision: number): Promise<ChangeRow[]> {
  return db
    .selectFrom("changes")
    .select(({ fn }) => ["signalId", fn.max("revision").as("revision"), fn.min("fromMs").as("fromMs")])
    .where("revision", operator, revision)
    .groupBy("signalId")
    .execute();
}

/** Read it before the warehouse, so that a change in between is seen next time. */
export async function changesSince(db: Db, revision: number): Promise<Changes> {
  const rows = await summarise(db, ">", revision);
  const fromMs = new Map(rows.map((row) => [row.signalId, row.fromMs]));
  return {
    revision: Math.max(revision, ...rows.map((row) => row.revision)),
    fromMsOf: (signalId) => Math.min(fromMs.get(signalId) ?? Infinity, fromMs.get(EVERY_SIGNAL) ?? Infinity),
  };
}

/** Folds old entries into one per signal. A reader that is that far behind then redoes too much, never too little. */
export async function compactChanges(tx: Db, nowMs: number): Promise<void> {
  const before = (nowMs - HOUR_MS) * 1000;
  const rows = await summarise(tx, "<=", before);
  if (!rows.length) return;
  await tx.deleteFrom("changes").where("revision", "<=", before).execute();
  await tx.insertInto("changes").values(rows).execute();
}
