/** Each person's own answer about a session. The session's label is what those answers come to. */
import { chunksOf, type Db } from "../store.js";
import { deleteLabel, type LabelPlace, saveLabel } from "./labels.js";

export interface LabelAnswerRow extends LabelPlace {
  actor: string;
  match: number;
  note: string;
  atMs: number;
}

declare module "../tables.js" {
  interface Tables {
    labelAnswers: LabelAnswerRow;
  }
}

/** Newest first within a session. */
export async function readLabelAnswers(db: Db, signalId: string, sessionKeys?: string[]): Promise<LabelAnswerRow[]> {
  const all = db.selectFrom("labelAnswers").selectAll().where("signalId", "=", signalId).orderBy("atMs", "desc");
  if (!sessionKeys) return all.execute();
  const rows: LabelAnswerRow[][] = [];
  for (const chunk of chunksOf(sessionKeys)) rows.push(await all.where("sessionKey", "in", chunk).execute());
  return rows.flat();
}

/** The majority decides, and the newest answer breaks a tie. `answers` are newest first. */
function decidingAnswer(answers: LabelAnswerRow[]): LabelAnswerRow | undefined {
  const lead = answers.reduce((sum, { match }) => sum + (match ? 1 : -1), 0);
  const match = lead === 0 ? answers[0]?.match : Number(lead > 0);
  const agreeing = answers.filter((answer) => answer.match === match);
  return agreeing[0] && { ...agreeing[0], note: agreeing.find(({ note }) => note)?.note ?? "" };
}

export interface Answering extends LabelPlace {
  sessionId: string;
  actor: string;
  nowMs: number;
  /** Null takes the person's answer back. Without a note, their earlier note stays. */
  answer: { match: boolean; note?: string | undefined } | null;
}

/** Replaces one person's answer, and says whether the label is now a match. Undefined if no answer is left. */
export async function setAnswer(tx: Db, answering: Answering): Promise<boolean | undefined> {
  const { signalId, sessionKey, sessionId, actor, nowMs, answer } = answering;
  const earlier = await readLabelAnswers(tx, signalId, [sessionKey]);
  const answers = earlier.filter((row) => row.actor !== actor);
  await tx
    .deleteFrom("labelAnswers")
    .where((eb) => eb.and({ signalId, sessionKey, actor }))
    .execute();
  if (answer) {
    const note = answer.note ?? earlier.find((row) => row.actor === actor)?.note ?? "";
    // The order of the answers breaks ties, so no two of them share a time.
    const atMs = Math.max(nowMs, (answers[0]?.atMs ?? 0) + 1);
    const row = { signalId, sessionKey, actor, match: Number(answer.match), note, atMs };
    await tx.insertInto("labelAnswers").values(row).execute();
    answers.unshift(row);
  }
  const deciding = decidingAnswer(answers);
  await (deciding ? saveLabel(tx, { ...deciding, sessionId }) : deleteLabel(tx, { signalId, sessionKey }));
  return deciding && deciding.match === 1;
}
