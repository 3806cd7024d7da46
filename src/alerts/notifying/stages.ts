/**
 * The stages between a page and a channel. Two run when the page is recorded:
 *
 * 1. `route` finds the channels of the signal's owner.
 * 2. `deduplicate` leaves out those that know already, and sends an end only to those that heard of the start.
 *
 * Three run whenever the sender looks for work, since a mute can end, and another signal can fire, at any time:
 *
 * 3. `mute` holds back trouble during a mute or a cooldown.
 * 4. `order` lets through only the oldest page of each dedup key, once its next try is due.
 * 5. `group` puts pages with one cause into one message, for the channels that people read.
 */
import type { Page } from "../../schemas/api/alerts.js";
import type { Config } from "../../schemas/config/index.js";
import { pendingDeliveries } from "../../signal-store/pages/deliveries.js";
import { hasPage, insertPage, type NewPage } from "../../signal-store/pages/pages.js";
import type { StoredSignal } from "../../signal-store/signals/signals.js";
import type { Db } from "../../signal-store/store.js";
import { deduplicate } from "./deduplicate.js";
import { group, type Message } from "./group.js";
import { mute } from "./mute.js";
import { order } from "./order.js";
import { route } from "./route.js";

export interface Notice extends Omit<NewPage, "channels"> {
  page: Page;
  signal: StoredSignal;
  /** Many signals have this trouble at once, and a channel needs to hear of it once. */
  isShared: boolean;
}

/** Safe to repeat. */
export async function recordPage(tx: Db, config: Config, { signal, ...notice }: Notice): Promise<void> {
  if (await hasPage(tx, notice.eventId)) return;
  const routed = route(config, signal.owner, signal.definition.alert.notify);
  const channels = await deduplicate(tx, routed, notice);
  if (channels) await insertPage(tx, { ...notice, channels });
}

/** The oldest first. Pages up to the id `flushedId` wait for no others. */
export async function dueMessages(
  db: Db,
  config: Config,
  times: { nowMs: number; flushedId: number },
): Promise<Message[]> {
  const pending = await pendingDeliveries(db);
  return group(order(mute(pending, times.nowMs), times.nowMs), config, times);
}
