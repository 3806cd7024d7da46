/** What the owner of each partition of the sessions has last said of it. Embedded mode has the one partition 0. */
import { sql } from "kysely";
import type { Db } from "./store.js";

export interface Backlog {
  queued: number;
  /** Those whose wait is over. */
  due: number;
  oldestDueMs: number | null;
  /** The earliest last activity of a queued session: buckets from here on may still change. */
  oldestActiveMs: number | null;
}

export interface PartitionRow extends Backlog {
  partition: number;
  /** The offset of the oldest change that is still to be evaluated. */
  position: number;
  /** How many evaluations there have been. A report gives those since the last one. */
  evaluated: number;
  /** The owner has heard of every change up to this time. */
  heardMs: number;
}

declare module "./tables.js" {
  interface Tables {
    partitions: PartitionRow;
  }
}

export async function reportPartitions(db: Db, rows: PartitionRow[]): Promise<void> {
  if (!rows.length) return;
  await db
    .insertInto("partitions")
    .values(rows.toSorted((a, b) => a.partition - b.partition))
    .onConflict((conflict) =>
      conflict.column("partition").doUpdateSet(({ ref }) => ({
        position: ref("excluded.position"),
        evaluated: sql`partitions.evaluated + excluded.evaluated`,
        heardMs: ref("excluded.heardMs"),
        queued: ref("excluded.queued"),
        due: ref("excluded.due"),
        oldestDueMs: ref("excluded.oldestDueMs"),
        oldestActiveMs: ref("excluded.oldestActiveMs"),
      })),
    )
    .execute();
}

export const readPartitions = (db: Db): Promise<PartitionRow[]> => db.selectFrom("partitions").selectAll().execute();
