/** People's answers, which belong to a signal and outlive its versions, and the sessions drawn for them to label. */
import type { Draw } from "../../schemas/api/calibration.js";
import type { VerdictStatus } from "../../schemas/verdict.js";
import { chunksOf, type Db } from "../store.js";

/** What one detector version made of a labelled session. The status is null if its content was gone. */
export interface Scoring {
  scoredVersion: number;
  status: VerdictStatus | null;
  reason: string;
  score: number | null;
}

export interface LabelRow extends Scoring {
  sessionKey: string;
  signalId: string;
  sessionId: string;
  match: number;
  note: string;
  actor: string;
  atMs: number;
}

export interface ReviewRow {
  sessionKey: string;
  signalId: string;
  version: number;
  draw: Draw;
  /** Its place in the random order. */
  lot: number;
  /** Whether it had a label before it was drawn at random. */
  wasLabelled: number;
}

declare module "../tables.js" {
  interface Tables {
    labels: LabelRow;
    reviews: ReviewRow;
  }
}

/** A later answer for the same session replaces the earlier one. */
export async function saveLabel(tx: Db, label: Omit<LabelRow, keyof Scoring>): Promise<void> {
  await tx
    .insertInto("labels")
    .values({ ...label, scoredVersion: 0, status: null, reason: "", score: null })
    .onConflict((c) => c.columns(["sessionKey", "signalId"]).doUpdateSet(label))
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

export function readReviews(
  db: Db,
  { signalId, version }: { signalId: string; version: number },
): Promise<ReviewRow[]> {
  return db.selectFrom("reviews").selectAll().where("signalId", "=", signalId).where("version", "=", version).execute();
}

/** A session that was drawn at random stays so. One that was drawn as a hard case may be drawn at random later. */
export async function saveReviews(tx: Db, reviews: ReviewRow[]): Promise<void> {
  for (const chunk of chunksOf(reviews)) {
    await tx
      .insertInto("reviews")
      .values(chunk)
      .onConflict((c) =>
        c
          .columns(["sessionKey", "signalId", "version"])
          .doUpdateSet(({ ref }) => ({ draw: ref("excluded.draw"), wasLabelled: ref("excluded.wasLabelled") }))
          .where("reviews.draw", "!=", "random"),
      )
      .execute();
  }
}
