/**
 * The index behind the search for a phrase: each session's text once, folded, in a column of its own. A search scans
 * that column, which is a twentieth of what the records hold. A skip index would not help, as a rare phrase is mostly
 * made of common words. Rows of an older revision may linger, so whoever finds a session here checks the session itself.
 */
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
