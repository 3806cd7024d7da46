/** The sessions that a backfill visits, newest first. */
import { floorTo, HOUR_MS } from "../schemas/time.js";
import { factsIn, keyList } from "./selection.js";
import type { Warehouse } from "./warehouse.js";

/** An hour and a session key. No key means that the whole hour is still to come. */
export interface HourCursor {
  cursorMs: number;
  cursorKey: string;
}

export interface Visit extends HourCursor {
  /** The session has left this hour. */
  gone: boolean;
  endedMs: number;
  rev: number;
}

export async function hasFacts(warehouse: Warehouse): Promise<boolean> {
  return (await warehouse.select("SELECT 1 FROM facts LIMIT 1")).length > 0;
}

export async function countFacts(warehouse: Warehouse, fromMs: number): Promise<number> {
  const [row] = await warehouse.select<{ total: number }>(
    `SELECT count() AS total FROM ${factsIn({ fromMs, toMs: Infinity })}`,
  );
  return row?.total ?? 0;
}

/**
 * The rows after the cursor, with the tombstones that were written since `sinceRevision`. A session that moves past the
 * cursor leaves one behind, so this order never loses a session.
 */
export async function readVisits(
  warehouse: Warehouse,
  {
    cursorMs,
    cursorKey,
    fromMs,
    sinceRevision,
    limit,
  }: HourCursor & Record<"fromMs" | "sinceRevision" | "limit", number>,
): Promise<Visit[]> {
  const isAfter = cursorKey ? `(hourMs < ${cursorMs} OR toString(session) < ${keyList([cursorKey])})` : "true";
  const visits: Visit[] = [];
  const firstMs = floorTo(fromMs, HOUR_MS);
  // The projection says how many rows each hour has, so a page reads only the hours that it needs.
  const hours = await warehouse.select<{ hourMs: number; rows: number }>(
    `SELECT hourMs, count() AS rows FROM facts WHERE hourMs BETWEEN ${firstMs} AND ${cursorMs}
     GROUP BY hourMs ORDER BY hourMs DESC`,
  );
  while (hours.length && visits.length < limit) {
    let rows = 0;
    const enough = hours.findIndex((hour) => {
      rows += hour.rows;
      return rows >= 2 * limit;
    });
    const some = hours.splice(0, enough < 0 ? hours.length : enough + 1);
    const found = await warehouse.select<Visit>(
      `SELECT hourMs AS cursorMs, toString(session) AS cursorKey, gone, endedMs, rev FROM facts FINAL
       WHERE hourMs IN (${some.map((hour) => hour.hourMs)}) AND ${isAfter} AND (NOT gone OR rev > ${sinceRevision})
       ORDER BY cursorMs DESC, cursorKey DESC, gone LIMIT 1 BY cursorMs, cursorKey LIMIT ${limit - visits.length}`,
    );
    visits.push(...found);
  }
  return visits;
}
