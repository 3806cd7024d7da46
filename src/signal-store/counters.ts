import { sql } from "kysely";
import { DAY_MS, floorTo } from "../schemas/time.js";
import { chunksOf, type Db } from "./store.js";

/** Writers that take their rows in one order cannot deadlock. */
export async function addToCounters(db: Db, amounts: ReadonlyMap<string, number>, nowMs: number): Promise<void> {
  const dayMs = floorTo(nowMs, DAY_MS);
  for (const chunk of chunksOf([...amounts].sort())) {
    await db
      .insertInto("counters")
      .values(chunk.map(([name, value]) => ({ dayMs, name, value })))
      .onConflict((c) => c.columns(["dayMs", "name"]).doUpdateSet({ value: sql`counters.value + excluded.value` }))
      .execute();
  }
}

/** Totals from the start of the UTC day of `fromMs`. Names are `spans`, `logs`, `dropped logs`, `dialect:NAME` and `rejected:REASON`. */
export async function readCounters(db: Db, fromMs: number): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom("counters")
    .select(({ fn }) => ["name", fn.sum<number>("value").as("total")])
    .where("dayMs", ">=", floorTo(fromMs, DAY_MS))
    .groupBy("name")
    .execute();
  return new Map(rows.map((row) => [row.name, Number(row.total)]));
}
