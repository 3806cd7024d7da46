/** Creates the rollups' tables, and keeps them up to date. Any number of processes may do that at once. */
import { floorTo, HOUR_MS, SECOND_MS } from "../../schemas/time.js";
import { factsIn, PLACE } from "../selection.js";
import { BY_WEEK, DURABLE } from "../table-settings.js";
import type { Warehouse } from "../warehouse.js";
import { type Rollup, stampsWhere, tableOf } from "./rollup.js";
import { ROLLUPS } from "./shapes.js";

export async function createRollups(warehouse: Warehouse): Promise<void> {
  for (const rollup of ROLLUPS) {
    const columns = Object.entries(rollup.columns).map(([name, type]) => `${name} ${type}`);
    await warehouse.command(
      `CREATE TABLE IF NOT EXISTS ${tableOf(rollup)} (
         hourMs Int64, environment LowCardinality(String), service LowCardinality(String), stamp UInt64,
         cells Nested(${columns})
       ) ENGINE = ReplacingMergeTree PARTITION BY ${BY_WEEK} ORDER BY (${PLACE})
       SETTINGS ${DURABLE}, index_granularity = 16`,
    );
  }
}

const isStale = (rollup: Rollup, hours: string): string =>
  `stamp NOT IN (SELECT stamp FROM ${tableOf(rollup)} FINAL WHERE ${hours})`;

interface StaleHour {
  hourMs: number;
  /** It changes whenever the hour's stale places do. */
  state: string;
  rows: number;
}

/** The newest first. */
function readStaleHours(warehouse: Warehouse, beforeMs: number, rollups: Rollup[]): Promise<StaleHour[]> {
  const hours = `hourMs < ${beforeMs}`;
  return warehouse.select(
    `SELECT hourMs, toString(sum(stamp)) AS state, sum(rowCount) AS rows FROM ${stampsWhere(hours)}
     WHERE ${rollups.map((rollup) => isStale(rollup, hours)).join(" OR ")} GROUP BY hourMs ORDER BY hourMs DESC`,
  );
}

/** They bound the time and memory of one statement. An hour with more rows is rebuilt alone. */
const ROWS_PER_STEP = 50_000;
const HOURS_PER_STEP = 1000;

/** Rebuilds the first of the hours, and gives how many those were. */
async function rebuildSome(warehouse: Warehouse, stale: StaleHour[], rollups: Rollup[]): Promise<number> {
  let rows = 0;
  const taken = stale.slice(0, HOURS_PER_STEP).filter((hour, index) => {
    rows += hour.rows;
    return index === 0 || rows <= ROWS_PER_STEP;
  });
  const hours = `hourMs IN (${taken.map((hour) => hour.hourMs)})`;
  for (const rollup of taken.length ? rollups : []) {
    const names = Object.keys(rollup.columns);
    const places = `(SELECT ${PLACE}, stamp FROM ${stampsWhere(hours)} WHERE ${isStale(rollup, hours)})`;
    const facts = factsIn({ fromMs: 0, toMs: Infinity }, `(${PLACE}) IN (SELECT ${PLACE} FROM ${places})`);
    // A place that was emptied gets a row with no cells. The stamps and the facts come from one snapshot.
    await warehouse.command(
      `INSERT INTO ${tableOf(rollup)} SELECT ${PLACE}, stamp, ${names.map((name) => `${name}List`)}
       FROM ${places} AS stale LEFT JOIN (
         SELECT ${PLACE}, ${names.map((name) => `groupArray(${name}) AS ${name}List`)}
         FROM (${rollup.cells({ facts, afterMs: 0 })}) GROUP BY ${PLACE}) AS computed USING (${PLACE})
       SETTINGS ${warehouse.readSettings}, max_partitions_per_insert_block = 0`,
    );
  }
  return taken.length;
}

/** Brings some of the stale hours up to date, at once, and says whether more are left. */
export async function rebuildRollups(warehouse: Warehouse, rollups = ROLLUPS): Promise<boolean> {
  const stale = await readStaleHours(warehouse, Number.MAX_SAFE_INTEGER, rollups);
  return (await rebuildSome(warehouse, stale, rollups)) < stale.length;
}

/** An hour that is still changing would be stale again at once. */
const QUIET_MS = 5 * SECOND_MS;

/** Each call rebuilds some of the hours that are over and quiet, and says whether more are left. */
export function createRebuilder(warehouse: Warehouse): (nowMs: number) => Promise<boolean> {
  let seenMs = new Map<string, number>();
  return async (nowMs) => {
    const stale = await readStaleHours(warehouse, floorTo(nowMs, HOUR_MS), ROLLUPS);
    const tickMs = performance.now();
    seenMs = new Map(stale.map(({ state }) => [state, seenMs.get(state) ?? tickMs]));
    const quiet = stale.filter(({ state }) => tickMs - (seenMs.get(state) ?? tickMs) >= QUIET_MS);
    return (await rebuildSome(warehouse, quiet, ROLLUPS)) < quiet.length;
  };
}

/** Also the tables of shapes that this release does not use. */
export async function rollupTables(warehouse: Warehouse): Promise<string[]> {
  const tables = await warehouse.select<{ name: string }>(
    "SELECT name FROM system.tables WHERE database = currentDatabase() AND match(name, '^rollup_[a-z0-9_]+$')",
  );
  return tables.map((table) => table.name);
}

/** The stamps of a table's rows that no longer stand for their place. Such a row may hold what has been deleted. */
export async function readStaleStamps(warehouse: Warehouse, table: string): Promise<string[]> {
  const rows = await warehouse.select<{ text: string }>(
    `SELECT DISTINCT toString(stamp) AS text FROM ${table} WHERE stamp NOT IN (SELECT stamp FROM ${stampsWhere("true")})`,
  );
  return rows.map((row) => row.text);
}
