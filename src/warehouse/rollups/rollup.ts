/**
 * Rollups hold the counts of each *place* (an hour, environment and service), so that a month is read from hundreds of
 * rows and not from millions. They are recomputed and replaced, never incremented, and a read is exact whether or not
 * they are up to date.
 *
 * A place's *stamp* is the sum of the hashes of its rows in `facts`. A projection of that table keeps it, so it changes
 * in the same instant as the rows do, whatever changed them: a write, an erasure or retention. Nothing has to be marked
 * or cleared, and a crash cannot leave a stamp behind.
 *
 * A rollup has one row for each place, with the place's *cells* and the stamp that they were computed under. A read
 * takes the rows whose stamp is still current. It computes the cells of every other place from the facts, with the same
 * SQL, and so too those of the hours that the window cuts. All of that is one query, on one snapshot of each table.
 *
 * A merge that drops replaced rows changes a stamp too. That costs one more rebuild, and never a wrong count.
 */
import { sha256 } from "../../schemas/case-id.js";
import type { Selection } from "../../schemas/selection.js";
import { HOUR_MS } from "../../schemas/time.js";
import { factsIn, isOneOf, isPlaceIn, PLACE } from "../selection.js";
import { type DetectorVersion, detectorName } from "../verdicts.js";
import type { Warehouse } from "../warehouse.js";

export interface Source {
  /** A subquery with a row for each session. */
  facts: string;
  /** Only what happened after this may page. It is 0 in a stored rollup. */
  afterMs: number;
}

export interface Rollup {
  name: string;
  /** The type of each field of a cell. */
  columns: Record<string, string>;
  /** Selects the place and the columns. A place's cells must depend on its own sessions alone. */
  cells(source: Source): string;
}

/** A rollup that is defined differently gets a table of its own, so a new shape needs no migration. */
export function tableOf({ name, columns, cells }: Rollup): string {
  const shape = JSON.stringify([columns, cells({ facts: "", afterMs: 0 })]).replace(/(\s|\\n)+/g, " ");
  return `rollup_${name}_${sha256(shape).slice(0, 8)}`;
}

/** Each place that meets the condition, with its stamp. The projection answers it, so no fact is read. */
export function stampsWhere(condition: string): string {
  return `(SELECT ${PLACE}, sum(hash) AS stamp, count() AS rowCount, min(earliestMs) AS sinceMs
           FROM facts WHERE ${condition} GROUP BY ${PLACE})`;
}

export interface CellQuery {
  window: Selection;
  /** For a rollup with a `detector` column. */
  detectors?: DetectorVersion[];
  /** It does not reach the cells of hours that ended before it: the caller leaves out their live counts. */
  afterMs?: number;
}

/** A subquery with the place and the columns of each cell of the selected sessions. */
export function cellsOf(rollup: Rollup, { window, detectors, afterMs = 0 }: CellQuery): string {
  const names = Object.keys(rollup.columns);
  const stamps = stampsWhere(isPlaceIn(window));
  const stored = `${tableOf(rollup)} FINAL WHERE ${isPlaceIn(window)}`;
  const isUsable = `hourMs >= ${window.fromMs} AND hourMs + ${HOUR_MS} <= ${Math.min(window.toMs, Number.MAX_SAFE_INTEGER)}
    AND (sinceMs > ${afterMs} OR hourMs + ${HOUR_MS} <= ${afterMs})`;
  const others = `(${PLACE}) IN (
    SELECT ${PLACE} FROM ${stamps} WHERE NOT (${isUsable} AND stamp IN (SELECT stamp FROM ${stored})))`;
  const wanted = detectors ? isOneOf("detector", detectors.map(detectorName)) : "true";
  const computed = (facts: string): string =>
    `SELECT ${PLACE}, ${Object.entries(rollup.columns).map(([name, type]) => `CAST(computed.${name}, '${type}') AS ${name}`)}
     FROM (${rollup.cells({ facts, afterMs })}) AS computed WHERE ${wanted}`;
  if (window.lens) return `(${computed(factsIn(window))})`;
  return `(
    SELECT ${PLACE}, ${names} FROM (SELECT * FROM ${stored} AND stamp IN (SELECT stamp FROM ${stamps} WHERE ${isUsable}))
    ARRAY JOIN ${names.map((name) => `cells.${name} AS ${name}`)} WHERE ${wanted}
    UNION ALL ${computed(factsIn(window, others))})`;
}

export interface HourStamp {
  /** It changes whenever the hour's sessions do. */
  text: string;
  /** Nothing in those sessions happened before this. */
  earliestMs: number;
}

/** For each hour that holds a row. Read it before what it vouches for. */
export async function readStamps(warehouse: Warehouse, window: Selection): Promise<Map<number, HourStamp>> {
  const rows = await warehouse.select<HourStamp & { hourMs: number }>(
    `SELECT hourMs, toString(sum(stamp)) AS text, min(sinceMs) AS earliestMs
     FROM ${stampsWhere(isPlaceIn(window))} GROUP BY hourMs`,
  );
  return new Map(rows.map(({ hourMs, ...stamp }) => [hourMs, stamp]));
}

/** In order of name. */
export async function readEnvironments(warehouse: Warehouse): Promise<string[]> {
  const rows = await warehouse.select<{ environment: string }>(
    `SELECT environment FROM ${stampsWhere("true")} GROUP BY environment ORDER BY environment`,
  );
  return rows.map((row) => row.environment);
}
