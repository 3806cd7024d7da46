/** Everything that removes rows from the warehouse. */

import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../schemas/case-id.js";
import { UnavailableError } from "../schemas/errors.js";
import { DAY_MS, iso, MINUTE_MS } from "../schemas/time.js";
import { isSessionKey } from "./members.js";
import { readStaleStamps, rollupTables } from "./rollups/rebuild.js";
import { hexList, selectByKeys } from "./selection.js";
import { isDenied, type Warehouse } from "./warehouse.js";

const TABLES = ["pieces", "records", "traces", "members", "texts", "facts", "evidence", "places"];

/** A server logs its queries, so these hold only hashes. */
const isHashOf = (value: string, ids: readonly string[]): string =>
  ids.length ? `toString(SHA256(${value})) IN (${ids.map((id) => `unhex('${sha256(id)}')`)})` : "false";

/** Sessions with one of the ids in any revision, withdrawn or not. */
export async function findSessionKeys(
  warehouse: Warehouse,
  table: "facts" | "members",
  { userIds = [], sessionIds = [] }: { userIds?: string[]; sessionIds?: string[] },
): Promise<string[]> {
  const keys = sessionIds.filter(isSessionKey);
  const rows = await warehouse.select<{ key: string }>(
    `SELECT DISTINCT toString(session) AS key FROM ${table}
     WHERE ${isHashOf("userId", userIds)} OR ${isHashOf("sessionId", sessionIds)} ${keys.length ? `OR session IN ${hexList(keys)}` : ""}`,
  );
  return rows.map((row) => row.key);
}

/** A statement is limited to 256 KiB, and holds each hash twice. */
const IDS_PER_STATEMENT = 500;

/** The traces that name one of the subjects and are in no session, as a health check or a lone log record is not. */
export async function findLooseTraces(
  warehouse: Warehouse,
  { userIds, sessionIds }: { userIds: string[]; sessionIds: string[] },
): Promise<string[]> {
  const sqlFor = (users: readonly string[], sessions: readonly string[]): string => {
    const isNamed = `${isHashOf("substring(claim.user, 2)", users)} OR ${isHashOf("claim.session", sessions)}`;
    return `SELECT traceId FROM traces
            WHERE traceId IN (SELECT traceId FROM traces WHERE arrayExists(claim -> ${isNamed}, claims) OR ${isHashOf("traceId", sessions)})
            GROUP BY traceId HAVING max(joined) = 0`;
  };
  const rows = [
    ...(await selectByKeys<{ traceId: string }>(warehouse, userIds, (some) => sqlFor(some, []), IDS_PER_STATEMENT)),
    ...(await selectByKeys<{ traceId: string }>(warehouse, sessionIds, (some) => sqlFor([], some), IDS_PER_STATEMENT)),
  ];
  return [...new Set(rows.map((row) => row.traceId))];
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
  let hasDeleted = false;
  for (let start = 0; start < values.length; start += VALUES_PER_STATEMENT) {
    const list = hexList(values.slice(start, start + VALUES_PER_STATEMENT));
    const condition = column === "traceIds" ? `arrayExists(one -> one IN ${list}, traceIds)` : `${column} IN ${list}`;
    if (await deleteRows(warehouse, table, condition)) hasDeleted = true;
  }
  return hasDeleted;
}

/** The segments that hold a piece of one of the traces, indexed or not. */
export async function findSegments(warehouse: Warehouse, traceIds: string[]): Promise<number[]> {
  const sqlFor = (some: readonly string[]): string =>
    `SELECT DISTINCT position FROM pieces WHERE traceId IN ${hexList(some)}`;
  const rows = await selectByKeys<{ position: number }>(warehouse, traceIds, sqlFor, VALUES_PER_STATEMENT);
  return [...new Set(rows.map((row) => row.position))];
}

/** Call it once what must stay of the segments has been written again with `version`. */
export async function deleteOlderPieces(warehouse: Warehouse, positions: number[], version: number): Promise<void> {
  for (let start = 0; start < positions.length; start += VALUES_PER_STATEMENT) {
    const some = positions.slice(start, start + VALUES_PER_STATEMENT);
    await deleteRows(warehouse, "pieces", `position IN (${some}) AND version < ${version}`);
  }
}

/** Takes the traces out of their sessions, so that nothing reads them. Says whether any was in one. */
export const deleteMembers = (warehouse: Warehouse, traceIds: string[]): Promise<boolean> =>
  deleteWhere(warehouse, "members", "traceId", traceIds);

/** Removes from the index one of the sessions that a trace holds. `sessionId` is "" for the part that names none. */
export async function deletePart(
  warehouse: Warehouse,
  { traceId, key, sessionId }: { traceId: string; key: string; sessionId: string },
): Promise<void> {
  const isTrace = `traceId IN ${hexList([traceId])}`;
  await warehouse.command(
    `ALTER TABLE traces UPDATE claims = arrayFilter(claim -> NOT ${isHashOf("claim.session", [sessionId])}, claims)
     WHERE ${isTrace} SETTINGS mutations_sync = 2`,
  );
  await deleteRows(warehouse, "members", `${isTrace} AND session IN ${hexList([key])}`);
}

/**
 * Says whether there was anything to delete. The old files stay until `removeOldParts`. Of the traces in `splitIds` only
 * the indexed text goes, since other sessions of theirs stay.
 */
export async function deleteSessions(
  warehouse: Warehouse,
  { sessionKeys, traceIds, splitIds = [] }: { sessionKeys: string[]; traceIds: string[]; splitIds?: string[] },
): Promise<boolean> {
  return [
    await deleteWhere(warehouse, "records", "traceId", traceIds),
    await deleteWhere(warehouse, "traces", "traceId", traceIds),
    await deleteWhere(warehouse, "texts", "session", sessionKeys),
    await deleteWhere(warehouse, "texts", "traceIds", [...traceIds, ...splitIds]),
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

export async function deleteVerdictsBefore(warehouse: Warehouse, beforeMs: number): Promise<void> {
  let hasDeleted = false;
  for (const [table, condition] of Object.entries(expiredRows(beforeMs))) {
    if (await deleteRows(warehouse, table, condition)) hasDeleted = true;
  }
  if (hasDeleted) await deleteStaleRollups(warehouse);
}

/** A user who may not read `system.parts` learns of none, and so does not wait for a query that holds one. */
async function oldParts(warehouse: Warehouse, tables: string[]): Promise<string[]> {
  const sql =
    "SELECT path FROM system.parts WHERE database = currentDatabase() AND table IN {tables:Array(String)} AND NOT active";
  const rows = await warehouse.select<{ path: string }>(sql, { tables }).catch((error: unknown) => {
    if (isDenied(error)) return [];
    throw error;
  });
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

/** The tables that hold content, each with its test for a row of a day before some time. The indexes come first. */
const CONTENT: Record<string, (dayMs: number) => string> = {
  traces: (dayMs) => `receivedMs < ${dayMs}`,
  members: (dayMs) => `firstPosition < ${dayMs * 1000}`,
  pieces: (dayMs) => `position < ${dayMs * 1000}`,
  records: (dayMs) => `received < toDateTime(${dayMs / 1000}, 'UTC')`,
  texts: (dayMs) => `day < '${iso(dayMs).slice(0, 10)}'`,
};

export async function hasContentBefore(warehouse: Warehouse, dayMs: number): Promise<boolean> {
  return (await warehouse.select(`SELECT 1 FROM members WHERE firstPosition < ${dayMs * 1000} LIMIT 1`)).length > 0;
}

/** Drops the UTC days before `dayMs`. */
export async function dropContentBefore(warehouse: Warehouse, dayMs: number): Promise<void> {
  for (const [table, isOld] of Object.entries(CONTENT)) {
    const sql = `SELECT DISTINCT _partition_id AS id FROM ${table} WHERE ${isOld(dayMs)}`;
    for (const { id } of await warehouse.select<{ id: string }>(sql)) {
      await warehouse.command(`ALTER TABLE ${table} DROP PARTITION ID '${id}' SETTINGS max_partition_size_to_drop = 0`);
    }
  }
}
