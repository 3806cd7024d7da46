/** Everything that removes rows from the warehouse. */

import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../schemas/case-id.js";
import { UnavailableError } from "../schemas/errors.js";
import { DAY_MS, iso, MINUTE_MS } from "../schemas/time.js";
import { readStaleStamps, rollupTables } from "./rollups/rebuild.js";
import type { Warehouse } from "./warehouse.js";

const TABLES = ["records", "texts", "facts", "evidence", "places"];
/** Those that are partitioned by day. */
type Table = "records" | "texts";

/** Sessions with one of the ids in any revision, withdrawn or not. */
export async function findSessionKeys(
  warehouse: Warehouse,
  column: "sessionId" | "userId",
  ids: string[],
): Promise<string[]> {
  if (!ids.length) return [];
  // A server logs its queries, so this one holds only hashes.
  const hashes = ids.map((id) => `unhex('${sha256(id)}')`).join(",");
  const rows = await warehouse.select<{ key: string }>(
    `SELECT DISTINCT toString(session) AS key FROM facts WHERE toString(SHA256(${column})) IN (${hashes})`,
  );
  return rows.map((row) => row.key);
}

/** The values stand in the statement, whose length is limited to 256 KiB. */
const VALUES_PER_STATEMENT = 5000;

async function deleteRows(warehouse: Warehouse, table: string, condition: string): Promise<boolean> {
  const partitions = await warehouse.select<{ id: string }>(
    `SELECT DISTINCT _partition_id AS id FROM ${table} WHERE ${condition}`,
  );
  for (const { id } of partitions) {
    // `DELETE FROM` would only mask the rows. This rewrites the parts that hold them.
    await warehouse.command(
      `ALTER TABLE ${table} DELETE IN PARTITION ID '${id}' WHERE ${condition} SETTINGS mutations_sync = 2`,
    );
  }
  return partitions.length > 0;
}

async function deleteWhere(warehouse: Warehouse, table: string, column: string, values: string[]): Promise<boolean> {
  if (!values.every((value) => /^[\da-f-]+$/.test(value))) throw new Error(`A ${column} is not hexadecimal.`);
  let hasDeleted = false;
  for (let start = 0; start < values.length; start += VALUES_PER_STATEMENT) {
    const list = `('${values.slice(start, start + VALUES_PER_STATEMENT).join("','")}')`;
    const condition = column === "traceIds" ? `arrayExists(one -> one IN ${list}, traceIds)` : `${column} IN ${list}`;
    if (await deleteRows(warehouse, table, condition)) hasDeleted = true;
  }
  return hasDeleted;
}

/** Says whether there was anything to delete. The old files stay until `removeOldParts`. */
export async function deleteSessions(
  warehouse: Warehouse,
  { sessionKeys, traceIds }: { sessionKeys: string[]; traceIds: string[] },
): Promise<boolean> {
  return [
    await deleteWhere(warehouse, "records", "traceId", traceIds),
    await deleteWhere(warehouse, "texts", "session", sessionKeys),
    await deleteWhere(warehouse, "texts", "traceIds", traceIds),
    await deleteWhere(warehouse, "evidence", "session", sessionKeys),
    await deleteWhere(warehouse, "facts", "session", sessionKeys),
    await deleteWhere(warehouse, "places", "session", sessionKeys),
  ].includes(true);
}

/** Rollups hold cohorts and hashes of users. A row that counted a deleted session is stale, and so goes here. */
export async function deleteStaleRollups(warehouse: Warehouse): Promise<boolean> {
  let hasDeleted = false;
  for (const table of await rollupTables(warehouse)) {
    if (await deleteWhere(warehouse, table, "stamp", await readStaleStamps(warehouse, table))) hasDeleted = true;
  }
  return hasDeleted;
}

/** A session expires by when its content last changed, so a backfill or a redelivery does not prolong its stay. */
function expiredRows(beforeMs: number): Record<string, string> {
  // A session ends before it is evaluated, by a clock that may be somewhat ahead.
  const isOldHour = `hourMs < ${beforeMs + DAY_MS}`;
  const revision = beforeMs * 1000;
  return {
    facts: `${isOldHour} AND settledRev < ${revision}`,
    evidence: `rev < ${revision}`,
    places: `${isOldHour} AND rev < ${revision}`,
  };
}

export async function hasVerdictsBefore(warehouse: Warehouse, beforeMs: number): Promise<boolean> {
  return (await warehouse.select(`SELECT 1 FROM facts WHERE ${expiredRows(beforeMs).facts} LIMIT 1`)).length > 0;
}

export async function deleteVerdictsBefore(warehouse: Warehouse, beforeMs: number): Promise<void> {
  let hasDeleted = false;
  for (const [table, condition] of Object.entries(expiredRows(beforeMs))) {
    if (await deleteRows(warehouse, table, condition)) hasDeleted = true;
  }
  if (hasDeleted) await deleteStaleRollups(warehouse);
}

async function oldParts(warehouse: Warehouse, tables: string[]): Promise<string[]> {
  const rows = await warehouse.select<{ path: string }>(
    "SELECT path FROM system.parts WHERE database = currentDatabase() AND table IN {tables:Array(String)} AND NOT active",
    { tables },
  );
  return rows.map((row) => row.path);
}

/** Waits until the files of every part that has been replaced so far are gone. A running query can hold one. */
export async function removeOldParts(warehouse: Warehouse): Promise<void> {
  const tables = [...TABLES, ...(await rollupTables(warehouse))];
  const replaced = new Set(await oldParts(warehouse, tables));
  const deadlineMs = Date.now() + MINUTE_MS;
  for (;;) {
    // Dropping a partition, even one that does not exist, makes the engine remove replaced parts now.
    for (const table of tables) await warehouse.command(`ALTER TABLE ${table} DROP PARTITION ID '21490101'`);
    if (!(await oldParts(warehouse, tables)).some((path) => replaced.has(path))) return;
    if (Date.now() > deadlineMs) {
      throw new UnavailableError("The rows are deleted, but a long query holds their files. The server keeps trying.");
    }
    await sleep(200);
  }
}

/** The days before `dayMs` that the table has rows of, as partition ids. */
export async function daysBefore(warehouse: Warehouse, table: Table, dayMs: number): Promise<string[]> {
  const rows = await warehouse.select<{ id: string }>(
    `SELECT DISTINCT partition_id AS id FROM system.parts
     WHERE database = currentDatabase() AND table = {table:String} AND active AND partition < {day:String}`,
    { table, day: iso(dayMs).slice(0, 10) },
  );
  return rows.map((row) => row.id);
}

export async function dropDays(warehouse: Warehouse, table: Table, days: string[]): Promise<void> {
  for (const id of days) {
    await warehouse.command(`ALTER TABLE ${table} DROP PARTITION ID '${id}' SETTINGS max_partition_size_to_drop = 0`);
  }
}
