/** Every reply that a judge was paid for. */
import { isErased } from "../erasure/deny-list.js";
import { chunksOf, type Db } from "../store.js";

export interface Answer {
  status: "match" | "no_match" | "error";
  reason: string;
  score: number | null;
  /** The `seq` of the step that shows the behaviour. */
  step: number | null;
}

export interface AnswerRow extends Answer {
  sessionKey: string;
  signalId: string;
  /** Of all that was sent: model, settings, rubric, examples and conversation. */
  requestHash: string;
  /** The latest detector version that used it, or 0 if only a preview did. */
  version: number;
  conversationHash: string;
  createdMs: number;
}

declare module "../tables.js" {
  interface Tables {
    judgeAnswers: AnswerRow;
  }
}

/** By session key, oldest first. */
export async function readAnswers(db: Db, signalId: string, sessionKeys: string[]): Promise<Map<string, AnswerRow[]>> {
  const answers = new Map<string, AnswerRow[]>();
  for (const chunk of chunksOf(sessionKeys)) {
    const rows = await db
      .selectFrom("judgeAnswers")
      .selectAll()
      .where("sessionKey", "in", chunk)
      .where("signalId", "=", signalId)
      .orderBy("createdMs")
      .execute();
    for (const row of rows) answers.set(row.sessionKey, [...(answers.get(row.sessionKey) ?? []), row]);
  }
  return answers;
}

/** A reason quotes the conversation, so it is not kept for a session that was erased while the judge read it. */
export async function saveAnswer(tx: Db, row: AnswerRow): Promise<void> {
  if (await isErased(tx, row.sessionKey)) return;
  await tx
    .insertInto("judgeAnswers")
    .values(row)
    .onConflict((c) => c.doNothing())
    .execute();
}

/** Makes answers that a preview or an earlier version paid for this version's own. */
export async function adoptAnswers(tx: Db, rows: AnswerRow[], version: number): Promise<void> {
  for (const { sessionKey, signalId, requestHash } of rows) {
    await tx
      .updateTable("judgeAnswers")
      .set({ version })
      .where((eb) => eb.and({ sessionKey, signalId, requestHash }))
      .execute();
  }
}
