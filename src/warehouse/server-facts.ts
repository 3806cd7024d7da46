/** What a ClickHouse server must offer, and how to ask it. */
import type { Warehouse } from "./warehouse.js";

/** The oldest release with long-term support that has every feature in use. */
export const OLDEST_VERSION = "26.3";

export const isSupported = (version: string): boolean =>
  version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) >= 0;

/** On the one database. */
export const RIGHTS = [
  "SELECT",
  "INSERT",
  "CREATE TABLE",
  "CREATE VIEW",
  "DROP TABLE",
  "DROP VIEW",
  "TRUNCATE",
  "ALTER",
];
/** These matter only where `table_engines_require_grant` is set. */
export const ENGINES = ["MergeTree", "ReplacingMergeTree", "Null"];

export interface ServerFacts {
  version: string;
  user: string;
  nowMs: number;
}

export async function readServerFacts(warehouse: Pick<Warehouse, "selectRaw">): Promise<ServerFacts> {
  const line = await warehouse.selectRaw("SELECT version(), currentUser(), toUnixTimestamp64Milli(now64())");
  const [version = "", user = "", nowMs] = line.toString().trim().split("\t");
  return { version, user, nowMs: Number(nowMs) };
}

/** Those of the rights, such as `SELECT ON signals.*`, that the user lacks. */
export async function findMissing(warehouse: Warehouse, rights: string[]): Promise<string[]> {
  const has = await Promise.all(
    rights.map(async (right) => (await warehouse.commandText(`CHECK GRANT ${right}`)).trim() === "1"),
  );
  return rights.filter((_, index) => !has[index]);
}

/** Of the fullest disk. It needs SELECT on `system.disks`. */
export async function readFreeBytes(warehouse: Warehouse): Promise<number> {
  return Number(await warehouse.selectRaw("SELECT min(free_space) FROM system.disks"));
}
