import { sql } from "kysely";
import type { Db } from "../store.js";

export const OLDEST_POSTGRES = 13;

export interface PostgresFacts {
  version: number;
  nowMs: number;
  isStandby: boolean;

  mayCreate: boolean;
  /** Names are quoted as a statement needs them. */
  user: string;
  schema: string;
  /** The owner of the store's tables, if the user does not have that role's rights. */
  othersTables: string | null;
}

export async function readPostgresFacts(db: Db): Promise<PostgresFacts> {
  const { rows } = await sql<PostgresFacts>`
    SELECT current_setting('server_version_num')::int / 10000 AS version,
      extract(epoch FROM clock_timestamp()) * 1000 AS "nowMs", pg_is_in_recovery() AS "isStandby",
      coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS "mayCreate",
      quote_ident(current_user) AS "user", quote_ident(coalesce(current_schema(), 'public')) AS schema,
      (SELECT quote_ident(tableowner) FROM pg_tables
       WHERE schemaname = current_schema() AND tablename = 'migrations' AND NOT pg_has_role(tableowner, 'USAGE')) AS "othersTables"
  `.execute(db);
  return rows[0] as PostgresFacts;
}
