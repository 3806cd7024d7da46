import { sql } from "kysely";
import { InputError } from "../schemas/errors.js";
import { core } from "./migrations/1-core.js";
import { alerts } from "./migrations/2-alerts.js";
import { judges } from "./migrations/3-judges.js";
import { cases } from "./migrations/4-cases.js";
import { erasure } from "./migrations/5-erasure.js";
import { feedback } from "./migrations/6-feedback.js";
import { deployments } from "./migrations/7-deployments.js";
import { labelAnswers } from "./migrations/8-label-answers.js";
import { writers } from "./migrations/9-writers.js";
import { facts } from "./migrations/10-facts.js";
import { upkeep } from "./migrations/11-upkeep.js";
import { ownership } from "./migrations/12-ownership.js";
import { isPostgres, type Store } from "./store.js";

/** SQL that both SQLite and PostgreSQL accept, or that is for PostgreSQL alone. */
export type Statement = string | { postgres: string };

/** Release 0.1 takes this lock in each transaction, so a migration waits for one that is still running. */
const MIGRATION_LOCK = 4318_4317;

/** Append only. */
const MIGRATIONS: Record<string, Statement[]> = {
  core,
  alerts,
  judges,
  cases,
  erasure,
  feedback,
  deployments,
  labelAnswers,
  writers,
  facts,
  upkeep,
  ownership,
};

/** One transaction, unlike Kysely's migrator on SQLite, so that a kill cannot leave half a migration behind. */
export async function migrateStore(store: Store): Promise<void> {
  const { db } = store;
  const begin = isPostgres(db) ? db.transaction().setIsolationLevel("read committed") : db.transaction();
  await begin.execute(async (tx) => {
    if (isPostgres(db)) await sql`SELECT pg_advisory_xact_lock(${sql.lit(MIGRATION_LOCK)})`.execute(tx);
    await sql`CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)`.execute(tx);
    const done = (await tx.selectFrom("migrations").select("name").execute()).map((row) => row.name);
    const unknown = done.find((name) => !(name in MIGRATIONS));
    if (unknown) {
      throw new InputError(
        `The signal store was written by a newer release (migration ${unknown}). Upgrade llm-signals.`,
      );
    }
    for (const [name, statements] of Object.entries(MIGRATIONS)) {
      if (done.includes(name)) continue;
      for (const statement of statements) {
        if (typeof statement === "string") await sql.raw(statement).execute(tx);
        else if (isPostgres(db)) await sql.raw(statement.postgres).execute(tx);
      }
      await tx.insertInto("migrations").values({ name }).execute();
    }
  });
}
