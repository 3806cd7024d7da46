/** Delivers recorded pages: at least once, in order for each dedup key, and with no channel waiting for another. */

import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../runtime/backoff.js";
import { Page } from "../schemas/api/alerts.js";
import { messageOf } from "../schemas/errors.js";
import { MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { withLease } from "../signal-store/leases.js";
import {
  type PendingDelivery,
  pendingDeliveries,
  postponeChannel,
  updateDelivery,
} from "../signal-store/pages/deliveries.js";
import type { Sending } from "./channels/channel.js";
import { RefusedError, ThrottledError } from "./channels/http.js";
import { sendPages } from "./channels/index.js";
import type { Message } from "./notifying/group.js";
import { LONGEST_PAUSE_MS } from "./notifying/order.js";
import { dueMessages } from "./notifying/stages.js";
import type { PagingContext } from "./paging.js";

const LONGEST_BACKOFF_MS = 5 * MINUTE_MS;
/** About a day of tries. Counted in tries, so that time spent muted or shut down does not use them up. */
const MAX_ATTEMPTS = 300;
/** Longer than a request may take. */
const LEASE_MS = MINUTE_MS / 2;
const FLUSH_PATIENCE_MS = LEASE_MS + 15 * SECOND_MS;

async function recordFailure(context: PagingContext, tried: PendingDelivery[], cause: unknown): Promise<void> {
  if (!tried[0]) return;
  // The pages of one message are tried again together.
  const { channel, attempts } = tried[0];
  const [error, nowMs] = [messageOf(cause), context.now()];
  const isFinal = cause instanceof RefusedError || attempts >= MAX_ATTEMPTS;
  const waitMs = backoffMs(attempts, { longestMs: LONGEST_BACKOFF_MS });
  await context.store.transaction(async (tx) => {
    const state = isFinal ? "failed" : "pending";
    for (const one of tried) await updateDelivery(tx, one, { state, error, updatedMs: nowMs, dueMs: nowMs + waitMs });
    if (cause instanceof ThrottledError) {
      await postponeChannel(tx, channel, nowMs + Math.ceil(Math.min(LONGEST_PAUSE_MS, cause.waitMs)));
    }
  });
  if (isFinal) context.log.error({ channel, cause: error }, "a page could not be delivered");
  else context.log.warn({ channel, cause: error }, "a page will be tried again");
}

async function deliver({ channel, deliveries }: Message, sending: Sending): Promise<void> {
  const { context } = sending;
  const { store, now } = context;
  const tried = await store.transaction(async (tx) => {
    const taken: PendingDelivery[] = [];
    for (const delivery of deliveries) {
      const attempts = delivery.attempts + 1;
      if (await updateDelivery(tx, delivery, { attempts })) taken.push({ ...delivery, attempts });
    }
    return taken;
  });
  try {
    await sendPages(
      channel,
      tried.map(({ page }) => Page.parse(JSON.parse(page))),
      sending,
    );
  } catch (error) {
    if (!sending.signal.aborted) await recordFailure(context, tried, error);
    return;
  }
  await store.transaction(async (tx) => {
    for (const one of tried) await updateDelivery(tx, one, { state: "delivered", error: null, updatedMs: now() });
  });
}

export interface Sender {
  /** Starts on what is due, and does not wait for it. */
  dispatch(): Promise<void>;
  /** Waits until each page that is due has been tried, by any process. */
  drain(): Promise<void>;
  stop(): Promise<void>;
}

export function createSender(context: PagingContext): Sender {
  const stopping = new AbortController();
  const sending = { context, signal: stopping.signal };
  const busy = new Map<string, Promise<void>>();
  let flushedId = 0;
  const messages = (): Promise<Message[]> =>
    dueMessages(context.store.db, context.config, { nowMs: context.now(), flushedId });
  const nextFor = async (channel: string): Promise<Message | undefined> =>
    (await messages()).find((due) => due.channel === channel);

  async function deliverNext(channel: string): Promise<void> {
    const message = await nextFor(channel);
    if (message) await deliver(message, sending);
  }

  async function serve(channel: string): Promise<void> {
    const lease = { name: `channel ${channel}`, leaseMs: LEASE_MS };
    while (!sending.signal.aborted && (await withLease(context.store, lease, () => deliverNext(channel)))) {
      if (!(await nextFor(channel))) return;
    }
  }

  async function dispatch(): Promise<PendingDelivery[]> {
    const due = await messages();
    for (const { channel } of due) {
      if (busy.has(channel) || sending.signal.aborted) continue;
      const served = serve(channel).catch((error: unknown) => {
        context.log.error({ channel, cause: messageOf(error) }, "delivery failed, and will be tried again");
      });
      busy.set(
        channel,
        served.finally(() => busy.delete(channel)),
      );
    }
    return due.flatMap(({ deliveries }) => deliveries);
  }

  return {
    dispatch: async () => void (await dispatch()),
    async drain() {
      const [startMs, deadlineMs] = [context.now(), Date.now() + FLUSH_PATIENCE_MS];
      flushedId = (await pendingDeliveries(context.store.db)).at(-1)?.pageId ?? flushedId;
      while (Date.now() < deadlineMs && !sending.signal.aborted) {
        // A retry that falls due meanwhile is not waited for, or a channel that is down would hold the flush.
        if (!(await dispatch()).some((due) => due.dueMs <= startMs)) return;
        await sleep(10);
      }
    },
    async stop() {
      stopping.abort();
      await Promise.all(busy.values());
    },
  };
}
