/** Checks ClickHouse and PostgreSQL, and changes nothing in either. */
import type { ClickHouseSettings, PostgresSettings } from "../../schemas/config/cluster.js";
import { postgresDialect } from "../../signal-store/engines/postgres.js";
import { OLDEST_POSTGRES, readPostgresFacts } from "../../signal-store/engines/postgres-facts.js";
import { createStore } from "../../signal-store/store.js";
import { connectWarehouse, databaseOf, hasDatabase, requireVersion } from "../../warehouse/remote.js";
import { ENGINES, findMissing, RIGHTS, readFreeBytes, readServerFacts } from "../../warehouse/server-facts.js";
import type { Warehouse } from "../../warehouse/warehouse.js";
import { type Check, check, compareClock, type Finding, failed, judgeSpace, ok, warning } from "./check.js";

async function checkGrants(warehouse: Warehouse, database: string): Promise<Finding> {
  const { user } = await readServerFacts(warehouse);
  const grants = (rights: string[]): string => rights.map((right) => `GRANT ${right} TO ${user};`).join(" ");
  const needed = [...RIGHTS, ...((await hasDatabase(warehouse, database)) ? [] : ["CREATE DATABASE"])];
  const missing = await findMissing(warehouse, [
    ...needed.map((right) => `${right} ON ${database}.*`),
    ...ENGINES.map((name) => `TABLE ENGINE ON ${name}`),
  ]);
  if (missing.length) return failed(`The user lacks rights. Run: ${grants(missing)}`);
  const parts = await findMissing(warehouse, ["SELECT ON system.parts"]);
  if (!parts.length) return ok(`${user} has all that it needs on ${database}.`);
  return warning(`signals forget cannot confirm that the old files are gone. Run: ${grants(parts)}`);
}

export async function checkClickHouse(settings: ClickHouseSettings): Promise<Check[]> {
  let warehouse: Warehouse | undefined;
  try {
    const server = await check("ClickHouse", async () => {
      warehouse = connectWarehouse(settings);
      return ok(`Version ${await requireVersion(warehouse, settings)}.`);
    });
    const open = warehouse;
    if (!open || server.status === "failed") return [server];
    return [
      server,
      await check("ClickHouse grants", () => checkGrants(open, databaseOf(settings))),
      await check("ClickHouse clock", () => compareClock(async () => (await readServerFacts(open)).nowMs)),
      await check("ClickHouse disk", async () =>
        (await findMissing(open, ["SELECT ON system.disks"])).length
          ? ok("Not checked, since the user may not read system.disks.")
          : judgeSpace(await readFreeBytes(open)),
      ),
    ];
  } finally {
    await warehouse?.close();
  }
}

export async function checkPostgres(settings: PostgresSettings): Promise<Check[]> {
  const store = createStore(postgresDialect(settings));
  // A transaction sets what every transaction sets, so a pooler that refuses it shows here.
  const read = () => store.transaction(readPostgresFacts);
  try {
    const server = await check("PostgreSQL", async () => {
      const { version, isStandby } = await read();
      if (isStandby) return failed("It is a read-only standby. Point postgres.url at the primary.");
      return version >= OLDEST_POSTGRES
        ? ok(`Version ${version}.`)
        : failed(`It is version ${version}. Upgrade to ${OLDEST_POSTGRES} or later.`);
    });
    if (server.status === "failed") return [server];
    return [
      server,
      await check("PostgreSQL grants", async () => {
        const { user, schema, mayCreate, othersTables } = await read();
        if (!mayCreate)
          return failed(`The user may not create tables. Run: GRANT USAGE, CREATE ON SCHEMA ${schema} TO ${user};`);
        if (!othersTables) return ok(`${user} may create tables in the schema ${schema}.`);
        return failed(
          `The tables belong to ${othersTables}, and migrations and erasures need to own them. Run: GRANT ${othersTables} TO ${user};`,
        );
      }),
      await check("PostgreSQL clock", () => compareClock(async () => (await read()).nowMs)),
    ];
  } finally {
    await store.close();
  }
}
