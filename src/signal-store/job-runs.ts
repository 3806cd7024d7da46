/** When the jobs whose failure nobody would otherwise notice last succeeded, in any process. */
import { WATCHED_JOBS, type WatchedJob } from "../schemas/api/status.js";
import { messageOf, UpgradingError } from "../schemas/errors.js";
import type { Db, Store } from "./store.js";

export interface JobRun {
  name: WatchedJob;
  succeededMs: number | null;
  /** Null unless the latest run failed. */
  error: string | null;
}

declare module "./tables.js" {
  interface Tables {
    jobRuns: JobRun;
  }
}

async function write(db: Db, name: WatchedJob, change: Partial<JobRun>): Promise<void> {
  await db
    .insertInto("jobRuns")
    .values({ name, ...change })
    .onConflict((c) => c.column("name").doUpdateSet(change))
    .execute();
}

/** Runs the work and notes how it went. Work that gives false has left its turn to another process. */
export async function recordRun(
  { store, now }: { store: Store; now(): number },
  name: WatchedJob,
  work: () => Promise<boolean>,
): Promise<boolean> {
  try {
    const hasRun = await work();
    if (hasRun) await write(store.db, name, { succeededMs: now(), error: null });
    return hasRun;
  } catch (error) {
    if (!(error instanceof UpgradingError)) await write(store.db, name, { error: messageOf(error).slice(0, 500) });
    throw error;
  }
}

/** One for each job, even if it has never run. */
export async function readJobRuns(db: Db): Promise<JobRun[]> {
  const rows = await db.selectFrom("jobRuns").selectAll().execute();
  return WATCHED_JOBS.map((name) => rows.find((row) => row.name === name) ?? { name, succeededMs: null, error: null });
}
