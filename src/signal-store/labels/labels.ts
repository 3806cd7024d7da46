/** One label for each session: what people's answers come to. Labels belong to a signal, and outlive its versions. */
import type { VerdictStatus } from "../../schemas/verdict.js";
import { chunksOf, type Db } from "../store.js";

/** What one detector version made of a labelled session. The status is null if its content was gone. */
export interface Scoring {
  scoredVersion: number;
  status: VerdictStatus | null;
  reason: string;
  score: number | null;
}

export interface LabelPlace {
  sessionKey: string;
  signalId: string;
}

export interface LabelRow extends LabelPlace, Scoring {
  sessionId: string;
  match: number;
  note: string;
  actor: string;
  atMs: number;
  /** When this label regressed the signal, if it did. */
  regressedMs: number | null;
}

declare module "../tables.js" {
  interface Tables {
    labels: LabelRow;
  }
}

export async function saveLabel(tx: Db, label: Omit<LabelRow, keyof Scoring | "regressedMs">): Promise<void> {
  await tx
    .insertInto("labels")
    .values({ ...label, scoredVersion: 0, status: null, reason: "", score: null })
    .onConflict((c) => c.columns(["sessionKey", "signalId"]).doUpdateSet(label))
    .execute();
}

export async function deleteLabel(tx: Db, { signalId, sessionKey }: LabelPlace): Promise<void> {
  await tx
    .deleteFrom("labels")
    .where((eb) => eb.and({ signalId, sessionKey }))
    .execute();
}

export async function markRegression(
  tx: Db,
  { signalId, sessionKey }: LabelPlace,
  regressedMs: number | null,
): Promise<void> {
  await tx
    .updateTable("labels")
    .set({ regressedMs })
    .where((eb) => eb.and({ signalId, sessionKey }))
    .execute();
}

/** Newest first. */
export async function readLabels(db: Db, signalId: string, sessionKeys?: string[]): Promise<LabelRow[]> {
  const all = db.selectFrom("labels").selectAll().where("signalId", "=", signalId);
  if (!sessionKeys) return all.orderBy("atMs", "desc").orderBy("sessionKey").execute();
  const rows: LabelRow[][] = [];
  for (const chunk of chunksOf(sessionKeys)) rows.push(await all.where("sessionKey", "in", chunk).execute());
  return rows.flat();
}

/** The keys of labelled sessions that this version has not scored, and whose answer no judge is fetching. */
export async function unscoredLabels(
  db: Db,
  { signalId, version, limit }: { signalId: string; version: number; limit: number },
): Promise<string[]> {
  const rows = await db
    .selectFrom("labels")
    .select("sessionKey")
    .where("signalId", "=", signalId)
    .where("scoredVersion", "<", version)
    .where(({ not, exists, selectFrom }) =>
      not(
        exists(
          selectFrom("judgeQueue")
            .select("version")
            .whereRef("judgeQueue.sessionKey", "=", "labels.sessionKey")
            .where("judgeQueue.signalId", "=", signalId)
            .where("version", ">=", version),
        ),
      ),
    )
    .limit(limit)
    .execute();
  return rows.map((row) => row.sessionKey);
}

export async function saveScorings(tx: Db, signalId: string, scorings: ReadonlyMap<string, Scoring>): Promise<void> {
  for (const [sessionKey, scoring] of scorings) {
    await tx
      .updateTable("labels")
      .set(scoring)
      .where("sessionKey", "=", sessionKey)
      .where("signalId", "=", signalId)
      .where("scoredVersion", "<", scoring.scoredVersion)
      .execute();
  }
}
