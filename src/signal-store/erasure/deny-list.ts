/** What was erased and may not come back. It holds hashes, so that it does not itself name anyone. */
import { sha256 } from "../../schemas/case-id.js";
import { chunksOf, type Db } from "../store.js";

declare module "../tables.js" {
  interface Tables {
    /** Records that started by `untilMs` are refused. */
    denied: { hash: string; untilMs: number; revision: number };
    denyListVersion: { value: number };
  }
}

export const FOR_EVER_MS = Number.MAX_SAFE_INTEGER;

/**
 * A "session user" is a session's key and then a user's id. With the key alone, it says that the session was erased for
 * its user's sake and not by its own id, so that another user may still use that id. Until one does, "feedback" refuses
 * what names only that id.
 */
type Subject = "trace" | "session key" | "session id" | "user" | "session user" | "feedback";

/** Stored hashes depend on this staying as it is. */
export const subjectHash = (kind: Subject, value: string): string => sha256(`${kind}:${value}`).slice(0, 32);

export async function deny(
  tx: Db,
  hashes: string[],
  { untilMs, revision }: { untilMs: number; revision: number },
): Promise<void> {
  for (const chunk of chunksOf([...new Set(hashes)])) {
    await tx
      .insertInto("denied")
      .values(chunk.map((hash) => ({ hash, untilMs, revision })))
      .onConflict((c) => c.column("hash").doUpdateSet({ untilMs, revision }))
      .execute();
  }
}

export async function allow(db: Db, hashes: string[]): Promise<void> {
  for (const chunk of chunksOf(hashes)) await db.deleteFrom("denied").where("hash", "in", chunk).execute();
}

/** Has every writer look at the list again, and leave the segments that it was filling. */
export async function markListChanged(db: Db): Promise<void> {
  await db
    .updateTable("denyListVersion")
    .set((eb) => ({ value: eb("value", "+", 1) }))
    .execute();
}

/** It is 0 until the first erasure. */
export async function denyListVersion(db: Db): Promise<number> {
  return (await db.selectFrom("denyListVersion").select("value").executeTakeFirstOrThrow()).value;
}

export async function isErased(db: Db, sessionKey: string): Promise<boolean> {
  return (await deniedUntil(db, [subjectHash("session key", sessionKey)])).size > 0;
}

/** For those of the hashes that are on the list, until when. */
export async function deniedUntil(db: Db, hashes: string[]): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  for (const chunk of chunksOf([...new Set(hashes)], 5000)) {
    const rows = await db.selectFrom("denied").select(["hash", "untilMs"]).where("hash", "in", chunk).execute();
    for (const { hash, untilMs } of rows) found.set(hash, untilMs);
  }
  return found;
}
