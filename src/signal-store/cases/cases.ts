/** Each signal's dataset. It outlives the traces that it was cut from. */
import { Case } from "../../schemas/case.js";
import { isErased } from "../erasure/deny-list.js";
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

export interface CaseRow extends NewCase {
  /** Who has labelled its session the other way. While that label stands, the case is not in the dataset. */
  withdrawnBy: string | null;
}

/** Oldest first. All of a signal's, or that of one session. */
export async function readCaseRows(db: Db, signalId: string, sessionKey?: string): Promise<CaseRow[]> {
  const all = db
    .selectFrom("cases")
    .leftJoin("labels", (join) =>
      join.onRef("labels.sessionKey", "=", "cases.sessionKey").onRef("labels.signalId", "=", "cases.signalId"),
    )
    .select(["cases.sessionKey", "body", "match", "actor"])
    .where("cases.signalId", "=", signalId)
    .orderBy("revision");
  const rows = await (sessionKey ? all.where("cases.sessionKey", "=", sessionKey) : all).execute();
  return rows.map((row) => {
    const body = Case.parse(JSON.parse(row.body));
    const isContradicted = row.match === (body.source?.kind === "boundary" ? 1 : 0);
    return { sessionKey: row.sessionKey, body, withdrawnBy: isContradicted ? row.actor : null };
  });
}

/** Gives the ids of the cases that were new. One replaces its session's withdrawn case. An erased session adds none. */
export async function addCases(tx: Db, signalId: string, cases: NewCase[], nowMs: number): Promise<string[]> {
  const added: string[] = [];
  for (const { sessionKey, body } of cases) {
    if (sessionKey && (await isErased(tx, sessionKey))) continue;
    const [earlier] = sessionKey ? await readCaseRows(tx, signalId, sessionKey) : [];
    if (earlier && earlier.withdrawnBy !== null) {
      await tx
        .deleteFrom("cases")
        .where((eb) => eb.and({ signalId, id: earlier.body.id }))
        .execute();
    }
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
