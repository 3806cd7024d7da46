/** What was erased and may not come back. It holds hashes, so that it does not itself name anyone. */
import { sha256 } from "../../schemas/case-id.js";
import { chunksOf, type Db } from "../store.js";

declare module "../tables.js" {
  interface Tables {
    /** Records that started by `untilMs` are refused. */
    denied: { hash: string; untilMs: number; revision: number };
  }
}

export const FOR_EVER_MS = Number.MAX_SAFE_INTEGER;

/** Stored hashes depend on this staying as it is. */
export const subjectHash = (kind: "trace" | "session key" | "session id" | "user", value: string): string =>
  sha256(`${kind}:${value}`).slice(0, 32);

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

/** It rises with every change to the list, and is 0 while the list is empty. */
export async function denyListRevision(db: Db): Promise<number> {
  const newest = await db.selectFrom("denied").select("revision").orderBy("revision", "desc").limit(1).execute();
  return newest[0]?.revision ?? 0;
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
