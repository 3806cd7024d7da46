/** Renaming and deleting a signal. The warehouse knows it by a key that never changes, so only the store is touched. */
import { Page } from "../../schemas/api/alerts.js";
import { Case } from "../../schemas/case.js";
import { InputError } from "../../schemas/errors.js";
import { iso } from "../../schemas/time.js";
import { channelsToEnd, insertPage } from "../pages/pages.js";
import { type Db, nextRevision } from "../store.js";
import type { Tables } from "../tables.js";
import { reuseId } from "./former-ids.js";
import { type Act, recordHistory } from "./history.js";
import { findSignal, type StoredSignal, updateSignal } from "./signals.js";
import { contentOf } from "./writers.js";

type SignalTable = { [Name in keyof Tables]: Tables[Name] extends { signalId: string } ? Name : never }[keyof Tables];

/**
 * Every table with a `signalId`, and what a delete does to its rows. The compiler asks for a line for each new one.
 * Pages stay, since the end of an open one is still to be delivered. The first version's time is part of a dedup key
 * that all signals share. Money that was spent today stays spent.
 */
const ON_DELETE: Record<SignalTable, "delete" | "orphan"> = {
  alertStates: "delete",
  backfills: "delete",
  cases: "delete",
  history: "delete",
  incidents: "delete",
  judgeAnswers: "delete",
  judgePauses: "delete",
  judgeQueue: "delete",
  judgeSpend: "orphan",
  labelAnswers: "delete",
  labels: "delete",
  pages: "orphan",
  reviews: "delete",
  versions: "orphan",
  writers: "delete",
};
const TABLES = Object.keys(ON_DELETE) as SignalTable[];

async function moveRows(tx: Db, table: SignalTable, from: string, to: string): Promise<void> {
  await tx.updateTable(table).set({ signalId: to }).where("signalId", "=", from).execute();
}

async function giveUpId(tx: Db, signal: StoredSignal, signalId: string | null, { actor, nowMs }: Act): Promise<void> {
  await tx.updateTable("formerIds").set({ signalId }).where("signalId", "=", signal.id).execute();
  const row = { id: signal.id, signalId, content: contentOf(signal.definition), actor, atMs: nowMs };
  await tx.insertInto("formerIds").values(row).execute();
}

/** A case keeps its suite and so its id, which dispositions and quarantines refer to. */
async function repointCases(tx: Db, signalId: string): Promise<void> {
  for (const row of await tx.selectFrom("cases").selectAll().where("signalId", "=", signalId).execute()) {
    const old = Case.parse(JSON.parse(row.body));
    const body = JSON.stringify({ ...old, source: { ...old.source, signal: signalId } });
    await tx.updateTable("cases").set({ body }).where("signalId", "=", signalId).where("id", "=", row.id).execute();
  }
}

export async function renameSignal(tx: Db, signal: StoredSignal, newId: string, act: Act): Promise<void> {
  if (newId === signal.id) throw new InputError(`The signal is called "${newId}" already.`);
  if (await findSignal(tx, newId)) throw new InputError(`There is a signal "${newId}" already. Choose another id.`);
  await updateSignal(tx, signal.id, { id: newId, definition: JSON.stringify({ ...signal.definition, id: newId }) });
  for (const table of TABLES) {
    // Work that was under way during an earlier rename or delete may have left rows under that id.
    await tx.deleteFrom(table).where("signalId", "=", newId).execute();
    await moveRows(tx, table, signal.id, newId);
  }
  await repointCases(tx, newId);
  await reuseId(tx, newId);
  await giveUpId(tx, signal, newId, act);
  await recordHistory(tx, newId, { ...act, action: "renamed", note: `Renamed from ${signal.id}.` });
}

/** Nothing else would ever resolve them at PagerDuty. The page about missing traffic belongs to the other signals too. */
async function closePages(tx: Db, signal: StoredSignal, { actor, nowMs }: Act): Promise<void> {
  const rows = await tx.selectFrom("pages").selectAll().where("signalId", "=", signal.id).orderBy("id").execute();
  const hasOthers = await tx.selectFrom("signals").select("id").where("id", "!=", signal.id).executeTakeFirst();
  for (const row of new Map(rows.map((one) => [one.dedupKey, one])).values()) {
    if (!row.opens || (hasOthers && row.dedupKey.startsWith("signals/*/"))) continue;
    const opened = Page.parse(JSON.parse(row.page));
    const eventId = await nextRevision(tx, nowMs);
    const page: Page = {
      ...opened,
      id: String(eventId),
      type: "ignored",
      at: iso(nowMs),
      title: `Deleted: ${signal.definition.name}`,
      reason: `${actor} deleted the signal.`,
      signal: { ...opened.signal, id: signal.id },
      evidence: null,
      concentration: null,
      ...{ cause: undefined, slice: undefined, users: undefined, metric: undefined },
      sessions: [],
      warnings: [],
    };
    const channels = await channelsToEnd(tx, row.dedupKey, nowMs);
    await insertPage(tx, { eventId, page, channels, heldUntilMs: 0, nowMs });
  }
}

export async function deleteSignal(tx: Db, signal: StoredSignal, act: Act): Promise<void> {
  await closePages(tx, signal, act);
  // No signal can have this id.
  const orphanId = `${signal.id} (deleted ${await nextRevision(tx, act.nowMs)})`;
  for (const table of TABLES) {
    if (ON_DELETE[table] === "orphan") await moveRows(tx, table, signal.id, orphanId);
    else await tx.deleteFrom(table).where("signalId", "=", signal.id).execute();
  }
  await tx.deleteFrom("seen").where("signalKey", "=", signal.key).execute();
  await tx.deleteFrom("signals").where("id", "=", signal.id).execute();
  await giveUpId(tx, signal, null, act);
}

/** What people made, and a delete would lose. */
export async function countWork(db: Db, signalId: string): Promise<{ labels: number; cases: number }> {
  const count = async (table: "labels" | "cases"): Promise<number> =>
    (await db.selectFrom(table).select("signalId").where("signalId", "=", signalId).execute()).length;
  return { labels: await count("labels"), cases: await count("cases") };
}
