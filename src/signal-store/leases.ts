import { randomUUID } from "node:crypto";
import type { Db, Store } from "./store.js";

/**
 * Runs `work` unless another process holds the name, and says whether it ran. A holder that outlives `leaseMs` may
 * overlap with the next, so this saves effort and is never what makes the work correct.
 */
export async function withLease(
  store: Store,
  { name, leaseMs }: { name: string; leaseMs: number },
  work: () => Promise<void>,
): Promise<boolean> {
  const holder = randomUUID();
  const untilMs = Date.now() + leaseMs;
  const taken = await store.db
    .insertInto("leases")
    .values({ name, holder, untilMs })
    .onConflict((c) =>
      c
        .column("name")
        .doUpdateSet({ holder, untilMs })
        // A lease that ends later than any could was taken by a clock that was ahead.
        .where(({ eb, or }) =>
          or([eb("leases.untilMs", "<", Date.now()), eb("leases.untilMs", ">", untilMs + leaseMs)]),
        ),
    )
    .returning("holder")
    .executeTakeFirst();
  if (!taken) return false;
  try {
    await work();
    return true;
  } finally {
    await store.db.deleteFrom("leases").where("name", "=", name).where("holder", "=", holder).execute();
  }
}

/** For a process that has the store to itself: whoever held a lease is gone. */
export async function releaseAllLeases(tx: Db): Promise<void> {
  await tx.deleteFrom("leases").execute();
  await tx.updateTable("judgeQueue").set({ leasedUntilMs: 0 }).where("leasedUntilMs", ">", 0).execute();
}
