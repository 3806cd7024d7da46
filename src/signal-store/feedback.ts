/**
 * Scores that were sent for a session id: one row for each request to the API, and for each log record. Feedback often beats the exporter's batch, so a row waits
 * under the session's id, with no key, until a session of that id is first read.
 */
import { z } from "zod";
import { InputError, NotFoundError } from "../schemas/errors.js";
import type { PostedFeedback } from "../schemas/records.js";
import { deniedUntil, subjectHash } from "./erasure/deny-list.js";
import { chunksOf, type Db } from "./store.js";

interface FeedbackRow extends Omit<PostedFeedback, "scores"> {
  sessionId: string;
  sessionKey: string | null;
  /** Null for a request to the API. */
  logId: string | null;
  /** Two requests for one session id never have the same time, so this orders them. */
  atMs: number;
  /** As JSON. */
  scores: string;
}

declare module "./tables.js" {
  interface Tables {
    feedback: FeedbackRow;
  }
}

const MAX_PER_SESSION = 10_000;
const Scores = z.record(z.string(), z.number());

function postedOf({ scores, comment, traceId, turn }: FeedbackRow): PostedFeedback {
  return { scores: Scores.parse(JSON.parse(scores)), comment, traceId, turn };
}

const rowsOf = (db: Db, sessionIds: string[]): Promise<FeedbackRow[]> =>
  db.selectFrom("feedback").selectAll().where("sessionId", "in", sessionIds).orderBy("atMs").orderBy("logId").execute();

/** `key` is null for a session that has not arrived. Gives the latest value of each score that was sent for it. */
export async function addFeedback(
  tx: Db,
  { id, key }: { id: string; key: string | null },
  feedback: PostedFeedback,
  nowMs: number,
): Promise<Record<string, number>> {
  if (key === null && (await deniedUntil(tx, [subjectHash("session id", id), subjectHash("feedback", id)])).size) {
    throw new NotFoundError("That session was erased, so it takes no scores.");
  }
  const rows = await rowsOf(tx, [id]);
  const earlier = rows.filter(({ sessionKey }) => sessionKey === null || sessionKey === key);
  if (earlier.length >= MAX_PER_SESSION) {
    throw new InputError(`A session takes ${MAX_PER_SESSION} requests with scores. Send several scores in each.`);
  }
  const atMs = Math.max(Math.floor(nowMs), (rows.at(-1)?.atMs ?? 0) + 1);
  await tx
    .insertInto("feedback")
    .values({ ...feedback, sessionId: id, sessionKey: key, logId: null, atMs, scores: JSON.stringify(feedback.scores) })
    .execute();
  return Object.fromEntries([...earlier.map(postedOf), feedback].flatMap(({ scores }) => Object.entries(scores)));
}

/** Says whether it is new, which a redelivery is not. */
export async function addLoggedFeedback(
  tx: Db,
  { id, key }: { id: string; key: string | null },
  feedback: PostedFeedback & { logId: string; atMs: number },
): Promise<boolean> {
  const { numInsertedOrUpdatedRows } = await tx
    .insertInto("feedback")
    .values({ ...feedback, sessionId: id, sessionKey: key, scores: JSON.stringify(feedback.scores) })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirst();
  return Boolean(numInsertedOrUpdatedRows);
}

/** By session key, oldest first. What was waiting for one of the sessions becomes that session's. */
export async function readFeedback(
  db: Db,
  sessions: { id: string; key: string }[],
): Promise<Map<string, PostedFeedback[]>> {
  const found = new Map<string, PostedFeedback[]>();
  for (const chunk of chunksOf(sessions, 5000)) {
    const keys = new Map(chunk.map(({ id, key }) => [id, key]));
    for (const row of await rowsOf(db, [...keys.keys()])) {
      const sessionKey = row.sessionKey ?? keys.get(row.sessionId) ?? "";
      if (row.sessionKey === null) {
        const waiting = db
          .updateTable("feedback")
          .where("sessionId", "=", row.sessionId)
          .where("sessionKey", "is", null);
        await waiting.set({ sessionKey }).execute();
      }
      const posted = found.get(sessionKey) ?? [];
      posted.push(postedOf(row));
      found.set(sessionKey, posted);
    }
  }
  return found;
}

/** Says whether there was any. */
export async function deleteFeedback(tx: Db, sessionIds: string[]): Promise<boolean> {
  let deleted = 0n;
  for (const ids of chunksOf(sessionIds)) {
    deleted += (await tx.deleteFrom("feedback").where("sessionId", "in", ids).executeTakeFirst()).numDeletedRows;
  }
  return deleted > 0n;
}
