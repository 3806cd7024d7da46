import type { z } from "zod";
import { SignalEvent } from "../../schemas/events.js";
import { DAY_MS, MINUTE_MS } from "../../schemas/time.js";
import { withLease } from "../leases.js";
import { type Db, nextRevision, type Store } from "../store.js";
import type { Tables } from "../tables.js";

export async function publishEvent(tx: Db, event: z.input<typeof SignalEvent>): Promise<void> {
  const id = await nextRevision(tx, event.atMs);
  await tx
    .insertInto("outbox")
    .values({ id, event: JSON.stringify(SignalEvent.parse(event)), createdMs: event.atMs })
    .execute();
}

/** May be called twice with one event, so it must be idempotent by `eventId`. */
export type EventHandler = (event: SignalEvent, eventId: number) => Promise<void>;

/** Ids need not commit in order, so a cursor stays this far behind, in microseconds. No transaction lasts so long. */
const CURSOR_LAG = DAY_MS * 1000;

async function nextEvent(db: Db, consumer: string): Promise<Tables["outbox"] | undefined> {
  const cursor = await db.selectFrom("outboxCursors").selectAll().where("consumer", "=", consumer).executeTakeFirst();
  const handled = db.selectFrom("outboxHandled").select("id").where("consumer", "=", consumer);
  return db
    .selectFrom("outbox")
    .selectAll()
    .where("id", ">", cursor?.position ?? 0)
    .where("id", "not in", handled)
    .orderBy("id")
    .limit(1)
    .executeTakeFirst();
}

async function markHandled(tx: Db, consumer: string, id: number): Promise<void> {
  const position = id - CURSOR_LAG;
  await tx
    .insertInto("outboxHandled")
    .values({ consumer, id })
    .onConflict((c) => c.doNothing())
    .execute();
  await tx
    .insertInto("outboxCursors")
    .values({ consumer, position })
    .onConflict((c) => c.column("consumer").doUpdateSet({ position }).where("outboxCursors.position", "<", position))
    .execute();
  await tx.deleteFrom("outboxHandled").where("consumer", "=", consumer).where("id", "<=", position).execute();
}

/**
 * Hands a consumer its unread events in order. Each consumer has its own place in the outbox, so one that keeps
 * failing holds up no other. Gives false if another process is at it.
 */
export async function relayEvents(store: Store, consumer: string, handle: EventHandler): Promise<boolean> {
  if (!(await nextEvent(store.db, consumer))) return true;
  return withLease(store, { name: `outbox ${consumer}`, leaseMs: MINUTE_MS / 2 }, async () => {
    for (let row = await nextEvent(store.db, consumer); row; row = await nextEvent(store.db, consumer)) {
      const { id, event } = row;
      await handle(SignalEvent.parse(JSON.parse(event)), id);
      await store.transaction((tx) => markHandled(tx, consumer, id));
    }
  });
}

/** The oldest event that some consumer has yet to read. */
async function oldestUnread(db: Db): Promise<Tables["outbox"] | undefined> {
  const consumers = (await db.selectFrom("outboxCursors").select("consumer").execute()).map((row) => row.consumer);
  const unread = await Promise.all((consumers.length ? consumers : [""]).map((consumer) => nextEvent(db, consumer)));
  return unread.flatMap((event) => event ?? []).sort((a, b) => a.id - b.id)[0];
}

/** When that event was made, or null if all have read everything. */
export const oldestUnreadMs = async (db: Db): Promise<number | null> => (await oldestUnread(db))?.createdMs ?? null;

export async function expireEvents(tx: Db, beforeMs: number): Promise<void> {
  const unreadId = (await oldestUnread(tx))?.id ?? Number.MAX_SAFE_INTEGER;
  await tx.deleteFrom("outbox").where("createdMs", "<", beforeMs).where("id", "<", unreadId).execute();
}
