/** The record of pages, and who is to get each. */
import { type Delivery, Page } from "../../schemas/api/alerts.js";
import { iso } from "../../schemas/time.js";
import type { Db } from "../store.js";
import { type DeliveryRow, isHeld } from "./deliveries.js";

interface PageRow {
  /** The id of the outbox event behind it. */
  id: number;
  signalId: string;
  dedupKey: string;
  /** 1 for trouble, 0 for its end. */
  opens: number;
  /** A `Page` as JSON. */
  page: string;
  /** The end of the cooldown that it waits for, or 0. */
  heldUntilMs: number;
  createdMs: number;
}

declare module "../tables.js" {
  interface Tables {
    pages: PageRow;
  }
}

export const opensTrouble = ({ type }: Pick<Page, "type">): boolean =>
  type === "escalated" || type === "regressed" || type === "blind" || type === "test";

/** The channels that have been told, or are about to be, of trouble under this key and not of its end. */
async function openChannels(tx: Db, dedupKey: string): Promise<string[]> {
  const rows = await tx
    .selectFrom("pages")
    .innerJoin("deliveries", "pageId", "pages.id")
    .select(["channel", "opens"])
    .where("dedupKey", "=", dedupKey)
    .where("state", "!=", "dropped")
    .orderBy("pages.id")
    .execute();
  const latest = new Map(rows.map((row) => [row.channel, row.opens]));
  return [...latest].flatMap(([channel, opens]) => (opens ? [channel] : []));
}

async function isOpen(tx: Db, dedupKey: string): Promise<boolean> {
  const latest = tx.selectFrom("pages").select("opens").where("dedupKey", "=", dedupKey).orderBy("id", "desc");
  return (await latest.limit(1).executeTakeFirst())?.opens === 1;
}

/** On every channel, or `only` on some. */
async function dropHeld(tx: Db, dedupKey: string, nowMs: number, only?: string[]): Promise<void> {
  const unsent = await tx
    .selectFrom("deliveries")
    .innerJoin("pages", "pages.id", "pageId")
    .innerJoin("signals", "signals.id", "pages.signalId")
    .selectAll("deliveries")
    .select(["opens", "mutedUntilMs", "heldUntilMs"])
    .where("dedupKey", "=", dedupKey)
    .where("state", "=", "pending")
    .execute();
  for (const { pageId, channel } of unsent.filter((row) => isHeld(row, nowMs))) {
    if (only && !only.includes(channel)) continue;
    const delivery = tx.updateTable("deliveries").where("pageId", "=", pageId).where("channel", "=", channel);
    await delivery.set({ state: "dropped", updatedMs: nowMs }).execute();
  }
}

export interface NewPage {
  eventId: number;
  page: Page;
  /** For a page of trouble. Its end goes to those who got it, whoever owns the signal by then. */
  channels: string[];
  /** Many signals have this trouble at once, and a channel needs to hear of it once. */
  isShared: boolean;
  heldUntilMs: number;
  nowMs: number;
}

/** Safe to repeat. The end of trouble that was never paged is no page. */
export async function recordPage(tx: Db, { eventId, page, nowMs, ...options }: NewPage): Promise<void> {
  const { dedupKey } = page;
  if (await tx.selectFrom("pages").select("id").where("id", "=", eventId).executeTakeFirst()) return;
  const opens = opensTrouble(page);
  const wasOpen = await isOpen(tx, dedupKey);
  if (!opens && !wasOpen) return;
  // Nobody needs to hear of trouble that ended while its page was held back.
  if (!opens) await dropHeld(tx, dedupKey, nowMs);
  // One signal's mute must not hold back the news for all the others.
  else if (options.isShared) await dropHeld(tx, dedupKey, nowMs, options.channels);
  const told = await openChannels(tx, dedupKey);
  const channels = opens ? options.channels.filter((name) => !(options.isShared && told.includes(name))) : told;
  if (opens && options.isShared && wasOpen && !channels.length) return;
  const row = { signalId: page.signal.id, dedupKey, opens: Number(opens), page: JSON.stringify(page) };
  await tx
    .insertInto("pages")
    .values({ ...row, id: eventId, heldUntilMs: options.heldUntilMs, createdMs: nowMs })
    .execute();
  const deliveries = channels.map(
    (channel): DeliveryRow => ({
      pageId: eventId,
      channel,
      state: "pending",
      attempts: 0,
      dueMs: nowMs,
      updatedMs: nowMs,
      error: null,
    }),
  );
  if (deliveries.length) await tx.insertInto("deliveries").values(deliveries).execute();
}

/** Why each signal is blind that has been paged as such, and not as seeing again. */
export async function openBlindPages(db: Db): Promise<Map<string, string>> {
  const latest = db
    .selectFrom("pages")
    .select(({ fn }) => fn.max("id").as("id"))
    .groupBy("dedupKey");
  const rows = await db.selectFrom("pages").selectAll().where("id", "in", latest).where("opens", "=", 1).execute();
  const pages = rows.map((row) => ({ ...Page.parse(JSON.parse(row.page)), signalId: row.signalId }));
  return new Map(pages.filter(({ type }) => type === "blind").map(({ signalId, reason }) => [signalId, reason]));
}

/** Newest first. */
export async function listPages(
  db: Db,
  { signalId, limit, nowMs }: { signalId?: string | undefined; limit: number; nowMs: number },
): Promise<(Page & { deliveries: Delivery[] })[]> {
  const all = db
    .selectFrom("pages")
    .innerJoin("signals", "signals.id", "pages.signalId")
    .selectAll("pages")
    .select("mutedUntilMs")
    .orderBy("pages.id", "desc")
    .limit(limit);
  const pages = await (signalId === undefined ? all : all.where("signalId", "=", signalId)).execute();
  const ids = pages.map((page) => page.id);
  const ofPages = db.selectFrom("deliveries").selectAll().where("pageId", "in", ids).orderBy("channel");
  const deliveries = ids.length ? await ofPages.execute() : [];
  return pages.map((row) => ({
    ...Page.parse(JSON.parse(row.page)),
    deliveries: deliveries
      .filter((delivery) => delivery.pageId === row.id)
      .map(({ channel, state, attempts, updatedMs, error }) => ({
        channel,
        state: state === "pending" && isHeld({ ...row, attempts }, nowMs) ? "held" : state,
        attempts,
        updatedAt: iso(updatedMs),
        error,
      })),
  }));
}
