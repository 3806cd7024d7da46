import type { Db } from "../store.js";

/** Both are JSON that only the alert worker reads. */
export interface AlertStateRow {
  signalId: string;
  /** What people have been told, and have decided. */
  state: string | null;
  /** Where the next replay starts. It can be computed again from the verdicts. */
  checkpoint: string | null;
}

declare module "../tables.js" {
  interface Tables {
    alertStates: AlertStateRow;
  }
}

export async function readAlertState(db: Db, signalId: string): Promise<AlertStateRow> {
  const row = await db.selectFrom("alertStates").selectAll().where("signalId", "=", signalId).executeTakeFirst();
  return row ?? { signalId, state: null, checkpoint: null };
}

export async function writeAlertState(
  tx: Db,
  signalId: string,
  values: Partial<Omit<AlertStateRow, "signalId">>,
): Promise<void> {
  await tx
    .insertInto("alertStates")
    .values({ signalId, ...values })
    .onConflict((conflict) => conflict.column("signalId").doUpdateSet(values))
    .execute();
}
