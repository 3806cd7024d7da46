/** Each signal's dataset. It outlives the traces that it was cut from. */
import { Case } from "../../schemas/case.js";
import { readSessionRows } from "../sessions.js";
import { type Db, nextRevision } from "../store.js";

declare module "../tables.js" {
  interface Tables {
    cases: { signalId: string; id: string; sessionKey: string | null; revision: number; body: string };
  }
}

export interface NewCase {
  /** The session that it was cut from, so that erasure finds it. Null for one of the signal's examples. */
  sessionKey: string | null;
  body: Case;
}

/** Oldest first. */
export async function readCaseRows(db: Db, signalId: string): Promise<NewCase[]> {
  const rows = await db.selectFrom("cases").selectAll().where("signalId", "=", signalId).orderBy("revision").execute();
  return rows.map(({ sessionKey, body }) => ({ sessionKey, body: Case.parse(JSON.parse(body)) }));
}

/** Gives the ids of the cases that were new. A session that was erased since it was read adds none. */
export async function addCases(tx: Db, signalId: string, cases: NewCase[], nowMs: number): Promise<string[]> {
  const keys = cases.flatMap(({ sessionKey }) => sessionKey ?? []);
  const present = new Set((await readSessionRows(tx, keys)).map(({ key }) => key));
  const added: string[] = [];
  for (const { sessionKey, body } of cases) {
    if (sessionKey && !present.has(sessionKey)) continue;
    const row = await tx
      .insertInto("cases")
      .values({
        signalId,
        id: body.id,
        sessionKey,
        revision: await nextRevision(tx, nowMs),
        body: JSON.stringify(body),
      })
      .onConflict((conflict) => conflict.doNothing())
      .returning("id")
      .executeTakeFirst();
    if (row) added.push(row.id);
  }
  return added;
}
