/** What can be read back from an embedded server's data folder. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { TestServer } from "../support/server.js";

const filesOf = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());

function bytesOf(path: string) {
  try {
    return readFileSync(path, "latin1");
  } catch {
    // A merge has just removed it.
    return "";
  }
}

const tablesOf = ({ warehouse }: TestServer["context"]) =>
  warehouse.select<{ table: string }>("SELECT DISTINCT table FROM system.parts WHERE database = currentDatabase()");

/** Every byte of every file, and every row of the warehouse, since its files are compressed. */
export async function everythingStored({ dataDir, context }: TestServer) {
  // Closing any handle of the lock file would release the server's lock.
  const parts = filesOf(dataDir).map((path) => (/(?:lock|-shm)$/.test(path) ? "" : bytesOf(path)));
  for (const { table } of await tablesOf(context)) {
    parts.push(JSON.stringify(await context.warehouse.select(`SELECT * FROM ${table}`)));
  }
  return parts.join("\n");
}

/** The folders of the warehouse's parts. One that is no longer in use can still be decompressed. */
export const partsOnDisk = ({ dataDir }: TestServer) =>
  filesOf(join(dataDir, "warehouse/store"))
    .filter((path) => basename(path) === "checksums.txt")
    .map(dirname)
    .filter((folder) => !folder.endsWith(".proj"));

export async function partsHolding({ context }: TestServer, text: string) {
  const folders = [];
  for (const { table } of await tablesOf(context)) {
    const rows = await context.warehouse.select<{ path: string }>(
      `SELECT path FROM system.parts WHERE database = currentDatabase() AND table = '${table}' AND name IN
         (SELECT _part FROM ${table} WHERE position(toString(tuple(*)), {text:String}) > 0)`,
      { text },
    );
    folders.push(...rows.map(({ path }) => path.replace(/\/$/, "")));
  }
  return folders;
}
