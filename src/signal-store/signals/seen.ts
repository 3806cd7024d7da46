/** When each detector version first and last matched. Here the times outlive the verdicts and any window. */
import { sql } from "kysely";
import type { DetectorVersion } from "../../warehouse/verdicts.js";
import type { Db } from "../store.js";

export interface Seen extends DetectorVersion {
  firstSeenMs: number;
  lastSeenMs: number;
}

declare module "../tables.js" {
  interface Tables {
    seen: Seen;
  }
}

/** `seen` holds each detector version once. */
export async function widenSeen(db: Db, seen: Seen[]): Promise<void> {
  if (!seen.length) return;
  const isEarlier = sql<boolean>`excluded."firstSeenMs" < seen."firstSeenMs"`;
  const isLater = sql<boolean>`excluded."lastSeenMs" > seen."lastSeenMs"`;
  await db
    .insertInto("seen")
    // Writers that take their rows in one order cannot deadlock.
    .values(seen.toSorted((a, b) => (a.signalKey < b.signalKey ? -1 : 1)))
    .onConflict((conflict) =>
      conflict
        .columns(["signalKey", "version"])
        .doUpdateSet({
          firstSeenMs: sql`CASE WHEN ${isEarlier} THEN excluded."firstSeenMs" ELSE seen."firstSeenMs" END`,
          lastSeenMs: sql`CASE WHEN ${isLater} THEN excluded."lastSeenMs" ELSE seen."lastSeenMs" END`,
        })
        .where(({ or }) => or([isEarlier, isLater])),
    )
    .execute();
}
