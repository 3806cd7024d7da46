/** The ids that a rename or a delete gave up. Old links follow them, and an old file cannot bring one back unnoticed. */
import type { Db } from "../store.js";

export interface FormerId {
  id: string;
  /** The signal's id now, or null if it was deleted. */
  signalId: string | null;
  /** `contentOf` its definition at that time. */
  content: string;
  actor: string;
  atMs: number;
}

declare module "../tables.js" {
  interface Tables {
    formerIds: FormerId;
  }
}

export function findFormerId(db: Db, id: string): Promise<FormerId | undefined> {
  return db.selectFrom("formerIds").selectAll().where("id", "=", id).executeTakeFirst();
}

export async function formerIdsOf(db: Db, signalId: string): Promise<string[]> {
  const rows = await db.selectFrom("formerIds").select("id").where("signalId", "=", signalId).orderBy("atMs").execute();
  return rows.map(({ id }) => id);
}

/** For an id that a signal takes again. */
export async function reuseId(tx: Db, id: string): Promise<void> {
  await tx.deleteFrom("formerIds").where("id", "=", id).execute();
}

/** What a signal that had this id is called now. Null if it was deleted. */
export async function currentIdOf(db: Db, id: string): Promise<string | null> {
  const former = await findFormerId(db, id);
  return former ? former.signalId : id;
}
