import type { Db } from "./store.js";

export interface Clock {
  /** The last reading that retention believed, or 0 before the first. */
  trustedMs: number;
  /** The first reading after a jump that is not believed yet. */
  jumpedToMs: number | null;
}

declare module "./tables.js" {
  interface Tables {
    clock: Clock;
  }
}

export function readClock(db: Db): Promise<Clock> {
  return db.selectFrom("clock").selectAll().executeTakeFirstOrThrow();
}

export async function writeClock(db: Db, clock: Clock): Promise<void> {
  await db.updateTable("clock").set(clock).execute();
}
