/** Which week's digest each channel has been sent. */
import type { Db } from "../store.js";

export interface DigestRow {
  channel: string;
  /** When the last one that it took was due, on the local clock. */
  sentDueMs: number;
  retryMs: number;
}

declare module "../tables.js" {
  interface Tables {
    digests: DigestRow;
  }
}

export function findDigestRow(db: Db, channel: string): Promise<DigestRow | undefined> {
  return db.selectFrom("digests").selectAll().where("channel", "=", channel).executeTakeFirst();
}

export async function saveDigestRow(db: Db, row: DigestRow): Promise<void> {
  await db
    .insertInto("digests")
    .values(row)
    .onConflict((conflict) => conflict.column("channel").doUpdateSet(row))
    .execute();
}
