import type { Page } from "../../schemas/api/alerts.js";
import { dropHeld } from "../../signal-store/pages/deliveries.js";
import { channelsToEnd, isOpen, openChannels, opensTrouble } from "../../signal-store/pages/pages.js";
import type { Db } from "../../signal-store/store.js";

/** The channels that need this page, or null if it is no news at all. */
export async function deduplicate(
  tx: Db,
  routed: string[],
  { page, isShared, nowMs }: { page: Page; isShared: boolean; nowMs: number },
): Promise<string[] | null> {
  const { dedupKey } = page;
  const wasOpen = await isOpen(tx, dedupKey);
  if (!opensTrouble(page)) return wasOpen ? channelsToEnd(tx, dedupKey, nowMs) : null;
  if (!isShared) return routed;
  // One signal's mute must not hold back the news for all the others.
  await dropHeld(tx, dedupKey, nowMs, routed);
  const notified = await openChannels(tx, dedupKey);
  const others = routed.filter((channel) => !notified.includes(channel));
  return wasOpen && !others.length ? null : others;
}
