/** The queue of pages on their way to a channel. */
import { iso } from "../../schemas/time.js";
import type { Db } from "../store.js";

export interface DeliveryRow {
  pageId: number;
  channel: string;
  state: "pending" | "delivered" | "failed" | "dropped";
  /** Counted before each try, so a try that a crash cut short is in it. */
  attempts: number;
  dueMs: number;
  updatedMs: number;
  error: string | null;
}

declare module "../tables.js" {
  interface Tables {
    deliveries: DeliveryRow;
  }
}

interface Holds {
  opens: number;
  attempts: number;
  mutedUntilMs: number | null;
  heldUntilMs: number;
}

/** A mute or a cooldown holds back news of trouble, unless that may have got through already. It never holds an end. */
export function isHeld({ opens, attempts, mutedUntilMs, heldUntilMs }: Holds, nowMs: number): boolean {
  return opens === 1 && attempts === 0 && Math.max(mutedUntilMs ?? 0, heldUntilMs) > nowMs;
}

export interface PendingDelivery extends DeliveryRow, Holds {
  dedupKey: string;
  page: string;
  createdMs: number;
}

/** Oldest first, with the held ones. */
export function pendingDeliveries(db: Db): Promise<PendingDelivery[]> {
  return (
    db
      .selectFrom("deliveries")
      .innerJoin("pages", "pages.id", "pageId")
      // The end of a deleted signal's page is still delivered.
      .leftJoin("signals", "signals.id", "pages.signalId")
      .selectAll("deliveries")
      .select(["dedupKey", "page", "opens", "heldUntilMs", "mutedUntilMs", "pages.createdMs"])
      .where("state", "=", "pending")
      .orderBy("pageId")
      .execute()
  );
}

/** Gives up the held pages of a dedup key: on every channel, or `only` on some. */
export async function dropHeld(tx: Db, dedupKey: string, nowMs: number, only?: string[]): Promise<void> {
  for (const delivery of await pendingDeliveries(tx)) {
    if (delivery.dedupKey !== dedupKey || !isHeld(delivery, nowMs) || only?.includes(delivery.channel) === false)
      continue;
    await updateDelivery(tx, delivery, { state: "dropped", updatedMs: nowMs });
  }
}

/** Says whether it was still as read. So a try and a drop cannot cross, and neither can two tries. */
export async function updateDelivery(
  tx: Db,
  { pageId, channel, attempts }: Pick<DeliveryRow, "pageId" | "channel" | "attempts">,
  values: Partial<DeliveryRow>,
): Promise<boolean> {
  const updated = await tx
    .updateTable("deliveries")
    .set(values)
    .where((where) => where.and({ pageId, channel, attempts, state: "pending" }))
    .returning("pageId")
    .executeTakeFirst();
  return updated !== undefined;
}

/** For a channel that asked for a pause. */
export async function postponeChannel(tx: Db, channel: string, dueMs: number): Promise<void> {
  const pending = tx.updateTable("deliveries").where("channel", "=", channel).where("state", "=", "pending");
  await pending.where("dueMs", "<", dueMs).set({ dueMs }).execute();
}

export interface DeliveryFailure {
  signalId: string;
  channel: string;
  at: string;
  error: string;
  attempts: number;
  /** False while it is still being tried. */
  permanent: boolean;
}

/** The 100 latest pages since `sinceMs` that a channel has not taken: refused, given up, or still being tried. */
export async function listDeliveryFailures(db: Db, sinceMs: number): Promise<DeliveryFailure[]> {
  const rows = await db
    .selectFrom("deliveries")
    .innerJoin("pages", "pages.id", "pageId")
    .select(["signalId", "channel", "updatedMs", "error", "attempts", "state"])
    .where("state", "in", ["failed", "pending"])
    .where("error", "is not", null)
    .where("updatedMs", ">=", sinceMs)
    .orderBy("updatedMs", "desc")
    .limit(100)
    .execute();
  return rows.map(({ updatedMs, state, error, ...row }) => ({
    ...row,
    at: iso(updatedMs),
    error: error ?? "",
    permanent: state === "failed",
  }));
}

/** When the oldest page that should have been delivered was made, or null if none waits. */
export async function oldestUndeliveredMs(db: Db, nowMs: number): Promise<number | null> {
  const times = (await pendingDeliveries(db))
    .filter((row) => !isHeld(row, nowMs))
    .map((row) =>
      Math.max(row.createdMs, row.heldUntilMs, Math.min(nowMs, row.attempts ? 0 : (row.mutedUntilMs ?? 0))),
    );
  return times.length ? Math.min(...times) : null;
}
