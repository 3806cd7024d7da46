/** The record of pages, and who is to get each. */
import { type Delivery, Page } from "../../schemas/api/alerts.js";
import { iso } from "../../schemas/time.js";
import type { StoredSignal } from "../signals/signals.js";
import type { Db } from "../store.js";
import { type DeliveryRow, dropHeld, isHeld } from "./deliveries.js";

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

/** The channels that have been notified, or are about to be, of trouble under this key and not of its end. */
export async function openChannels(tx: Db, dedupKey: string): Promise<string[]> {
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

export async function isOpen(tx: Db, dedupKey: string): Promise<boolean> {
  const latest = tx.selectFrom("pages").select("opens").where("dedupKey", "=", dedupKey).orderBy("id", "desc");
  return (await latest.limit(1).executeTakeFirst())?.opens === 1;
}

/**
 * Who is to hear that trouble has ended: those who got its page, whoever owns the signal by now. A page that is still
 * held back is dropped, since nobody needs to hear of it any more.
 */
export async function channelsToEnd(tx: Db, dedupKey: string, nowMs: number): Promise<string[]> {
  await dropHeld(tx, dedupKey, nowMs);
  return openChannels(tx, dedupKey);
}

export async function hasPage(db: Db, eventId: number): Promise<boolean> {
  return (await db.selectFrom("pages").select("id").where("id", "=", eventId).executeTakeFirst()) !== undefined;
}

export interface NewPage {
  eventId: number;
  page: Page;
  channels: string[];
  heldUntilMs: number;
  nowMs: number;
}

export async function insertPage(tx: Db, { eventId, page, channels, heldUntilMs, nowMs }: NewPage): Promise<void> {
  const row = {
    signalId: page.signal.id,
    dedupKey: page.dedupKey,
    opens: Number(opensTrouble(page)),
    page: JSON.stringify(page),
  };
  await tx
    .insertInto("pages")
    .values({ ...row, id: eventId, heldUntilMs, createdMs: nowMs })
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

/** The latest page of trouble under this key. */
export async function findOpeningPage(db: Db, dedupKey: string): Promise<Page | undefined> {
  const opening = db.selectFrom("pages").select("page").where("dedupKey", "=", dedupKey).where("opens", "=", 1);
  const row = await opening.orderBy("id", "desc").limit(1).executeTakeFirst();
  return row && Page.parse(JSON.parse(row.page));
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

export type RecordedPage = Page & { deliveries: Delivery[] };

const recordedPages = (db: Db) =>
  db.selectFrom("pages").innerJoin("signals", "signals.id", "pages.signalId").selectAll("pages").select("mutedUntilMs");

async function withDeliveries(
  db: Db,
  pages: (PageRow & { mutedUntilMs: number | null })[],
  nowMs: number,
): Promise<RecordedPage[]> {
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

/** Newest first. */
export async function listPages(
  db: Db,
  { signalId, limit, nowMs }: { signalId?: string | undefined; limit: number; nowMs: number },
): Promise<RecordedPage[]> {
  const all = recordedPages(db).orderBy("pages.id", "desc").limit(limit);
  return withDeliveries(
    db,
    await (signalId === undefined ? all : all.where("signalId", "=", signalId)).execute(),
    nowMs,
  );
}

/** By signal id: the page of the trouble that each signal is in now, if it is firing or has regressed. */
export async function troublePages(db: Db, signals: StoredSignal[], nowMs: number): Promise<Map<string, RecordedPage>> {
  const troubled = new Map(
    signals.filter((one) => one.incidentId || one.status === "regressed").map((one) => [one.id, one]),
  );
  if (!troubled.size) return new Map();
  const latest = db
    .selectFrom("pages")
    .select(({ fn }) => fn.max("id").as("id"))
    .where("signalId", "in", [...troubled.keys()])
    .where("opens", "=", 1)
    .where("dedupKey", "not like", "%/blind")
    .where("dedupKey", "not like", "%/no-traffic")
    .groupBy("signalId");
  const rows = await recordedPages(db).where("pages.id", "in", latest).execute();
  const entries = (await withDeliveries(db, rows, nowMs)).flatMap((page, index): [string, RecordedPage][] => {
    const signal = troubled.get(rows[index]?.signalId ?? "");
    const isCurrent = signal?.incidentId
      ? page.incidentId === signal.incidentId
      : Date.parse(page.at) >= (signal?.resolvedMs ?? 0);
    return signal && isCurrent ? [[signal.id, page]] : [];
  });
  return new Map(entries);
}
