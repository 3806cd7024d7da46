import { chunksOf, type Db } from "../store.js";

/** Keeps the earliest event time of each release, which is how releases are ordered. */
export async function recordReleases(tx: Db, firstSeenMs: ReadonlyMap<string, number>): Promise<void> {
  for (const chunk of chunksOf([...firstSeenMs])) {
    await tx
      .insertInto("releases")
      .values(chunk.map(([release, atMs]) => ({ release, firstSeenMs: atMs })))
      .onConflict((conflict) =>
        conflict
          .column("release")
          .doUpdateSet(({ ref }) => ({ firstSeenMs: ref("excluded.firstSeenMs") }))
          .whereRef("excluded.firstSeenMs", "<", "releases.firstSeenMs"),
      )
      .execute();
  }
}

/** Oldest first. */
export async function releaseTimes(db: Db): Promise<Map<string, number>> {
  const rows = await db.selectFrom("releases").selectAll().orderBy("firstSeenMs").orderBy("release").execute();
  return new Map(rows.map((row) => [row.release, row.firstSeenMs]));
}
