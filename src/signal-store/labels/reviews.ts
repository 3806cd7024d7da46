/** The sessions drawn for people to label. A drawn session is held for one person, so that two do not get the same. */
import type { Draw } from "../../schemas/api/calibration.js";
import { HOUR_MS } from "../../schemas/time.js";
import type { Act } from "../signals/history.js";
import { chunksOf, type Db } from "../store.js";

/** How long a person's draw stays theirs after their last sign of work. */
const HOLD_MS = HOUR_MS;

export interface ReviewRow {
  sessionKey: string;
  signalId: string;
  version: number;
  draw: Draw;
  /** Its place in the random order. */
  lot: number;
  /** Whether it had a label before it was drawn at random. */
  wasLabelled: number;
  heldBy: string;
  heldUntilMs: number;
}

declare module "../tables.js" {
  interface Tables {
    reviews: ReviewRow;
  }
}

type Version = Pick<ReviewRow, "signalId" | "version">;

export function readReviews(db: Db, { signalId, version }: Version): Promise<ReviewRow[]> {
  return db.selectFrom("reviews").selectAll().where("signalId", "=", signalId).where("version", "=", version).execute();
}

/** A session that was drawn at random stays so. One that was drawn as a hard case may be drawn at random later. */
export async function saveReviews(tx: Db, reviews: Omit<ReviewRow, "heldBy" | "heldUntilMs">[]): Promise<void> {
  for (const chunk of chunksOf(reviews)) {
    await tx
      .insertInto("reviews")
      .values(chunk.map((review) => ({ ...review, heldBy: "", heldUntilMs: 0 })))
      .onConflict((c) =>
        c
          .columns(["sessionKey", "signalId", "version"])
          .doUpdateSet(({ ref }) => ({ draw: ref("excluded.draw"), wasLabelled: ref("excluded.wasLabelled") }))
          .where("reviews.draw", "!=", "random"),
      )
      .execute();
  }
}

/** The keys of the sessions that other people hold now. */
export async function heldByOthers(db: Db, version: Version, { actor, nowMs }: Act): Promise<Set<string>> {
  const held = (await readReviews(db, version)).filter((row) => row.heldBy !== actor && row.heldUntilMs > nowMs);
  return new Set(held.map((row) => row.sessionKey));
}

/** These become the person's, in place of those that they held before. */
export async function holdReviews(tx: Db, version: Version, sessionKeys: string[], act: Act): Promise<void> {
  const reviews = tx.updateTable("reviews").where("signalId", "=", version.signalId);
  await reviews.set({ heldBy: "", heldUntilMs: 0 }).where("heldBy", "=", act.actor).execute();
  const holding = reviews.set({ heldBy: act.actor, heldUntilMs: act.nowMs + HOLD_MS });
  for (const chunk of chunksOf(sessionKeys)) {
    await holding.where("version", "=", version.version).where("sessionKey", "in", chunk).execute();
  }
}

export async function renewHolds(tx: Db, signalId: string, { actor, nowMs }: Act): Promise<void> {
  await tx
    .updateTable("reviews")
    .set({ heldUntilMs: nowMs + HOLD_MS })
    .where((eb) => eb.and({ signalId, heldBy: actor }))
    .execute();
}
