/**
 * The index behind the search for a phrase: each session's text once, folded, in a column of its own. A search scans
 * that column, which is a twentieth of what the records hold. A skip index would not help, as a rare phrase is mostly
 * made of common words. Rows of an older revision may linger, so whoever finds a session here checks the session itself.
 */
import { keyList, literal, selectByKeys } from "./selection.js";
import type { Warehouse } from "./warehouse.js";

export interface TextRow {
  session: string;
  /** The retention day of the records that the text came from, as YYYY-MM-DD. */
  day: string;
  /** Erasure finds the row by these, even after its traces have moved to another session. */
  traceIds: string[];
  /** The start of the user's first message, as written. */
  opening: string;
  text: string;
}

export function writeTexts(warehouse: Warehouse, rows: TextRow[], revision: number): Promise<void> {
  return warehouse.insert(
    "texts",
    rows.map((row) => ({ ...row, rev: revision })),
  );
}

export const HAS_TEXT = "session IN (SELECT session FROM texts)";

/** A query for the sessions that hold one of the folded phrases, `among` those that a condition on `session` allows. */
export function sessionsSaying(phrases: string[], among: string): string {
  const says = phrases.map((phrase) => `position(text, ${literal(phrase)}) > 0`).join(" OR ");
  return `(SELECT session FROM texts WHERE ${among} AND (${says}))`;
}

export function sessionsOfTrace(traceId: string): string {
  const holds = `has(traceIds, ${literal(traceId)})`;
  // The trace may have moved to another session since an older row was written.
  return `(SELECT session FROM texts WHERE ${holds} ORDER BY rev DESC LIMIT 1)`;
}

/** By the session's key. */
export async function readOpenings(warehouse: Warehouse, keys: string[]): Promise<Map<string, string>> {
  const rows = await selectByKeys<{ key: string; opening: string }>(
    warehouse,
    keys,
    (some) => `SELECT toString(session) AS key, opening FROM texts WHERE session IN ${keyList(some)} AND opening != ''
               ORDER BY rev DESC LIMIT 1 BY session`,
  );
  return new Map(rows.map(({ key, opening }) => [key, opening]));
}

/** The sessions that changed since `fromMs` and have no text here, in order of key. */
export function readUnindexed(
  warehouse: Warehouse,
  { fromMs, afterKey, limit }: { fromMs: number; afterKey: string; limit: number },
): Promise<{ key: string }[]> {
  return warehouse.select(
    `SELECT DISTINCT toString(session) AS key FROM facts
     WHERE NOT gone AND settledRev >= ${fromMs * 1000} AND key > ${literal(afterKey)} AND NOT ${HAS_TEXT}
     ORDER BY key LIMIT ${limit}`,
  );
}
