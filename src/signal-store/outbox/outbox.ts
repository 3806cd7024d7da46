import type { z } from "zod";
import { SignalEvent } from "../../schemas/events.js";
import { MINUTE_MS } from "../../schemas/time.js";
import { withLease } from "../leases.js";
import { type Db, nextRevision, type Store } from "../store.js";

export async function publishEvent(tx: Db, event: z.input<typeof SignalEvent>): Promise<void> {
  const id = await nextRevision(tx, event.atMs);
  await tx
    .insertInto("outbox")
    .values({ id, event: JSON.stringify(SignalEvent.parse(event)), createdMs: event.atMs })
    .execute();
}

/** May be called twice with one event, so it must be idempotent by `eventId`. */
export type EventHandler = (event: SignalEvent, eventId: number) => Promise<void>;

async function nextEvent(db: Db, consumer: string): Promise<{ id: number; event: string } | undefined> {
  const cursor = await db.selectFrom("outboxCursors").selectAll().where("consumer", "=", consumer).executeTakeFirst();
  const later = db
    .selectFrom("outbox")
    .selectAll()
    .where("id", ">", cursor?.position ?? 0);
  return later.orderBy("id").limit(1).executeTakeFirst();
}

/**
 * Hands a consumer its unread events in order. Each consumer has its own place in the outbox, so one that keeps
 * failing holds up no other. Gives false if another process is at it.
 */
export async function relayEvents(store: Store, consumer: string, handle: EventHandler): Promise<boolean> {
  if (!(await nextEvent(store.db, consumer))) return true;
  return withLease(store, { name: `outbox ${consumer}`, leaseMs: MINUTE_MS / 2 }, async () => {
    for (let row = await nextEvent(store.db, consumer); row; row = await nextEvent(store.db, consumer)) {
      const position = row.id;
      await handle(SignalEvent.parse(JSON.parse(row.event)), position);
      await store.db
        .insertInto("outboxCursors")
        .values({ consumer, position })
        .onConflict((c) =>
          c.column("consumer").doUpdateSet({ position }).where("outboxCursors.position", "<", position),
        )
        .execute();
    }
  });
}

/** When the oldest event that some consumer has yet to read was made, or null if all have read everything. */
export async function oldestUnreadMs(db: Db): Promise<number | null> {
  const slowest = await db.selectFrom("outboxCursors").select("position").orderBy("position").executeTakeFirst();
  const unread = db.selectFrom("outbox").where("id", ">", slowest?.position ?? 0);
  return (await unread.select("createdMs").orderBy("id").limit(1).executeTakeFirst())?.createdMs ?? null;
}
