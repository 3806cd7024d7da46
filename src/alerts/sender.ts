/** Delivers recorded pages: at least once, in order for each dedup key, and with no channel waiting for another. */

import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../runtime/backoff.js";
import { Page } from "../schemas/api/alerts.js";
import { messageOf } from "../schemas/errors.js";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { withLease } from "../signal-store/leases.js";
import {
  type PendingDelivery,
  pendingDeliveries,
  postponeChannel,
  updateDelivery,
} from "../signal-store/pages/deliveries.js";
import type { Sending } from "./channels/channel.js";
import { RefusedError, ThrottledError } from "./channels/http.js";
import { sendPage } from "./channels/index.js";
import type { PagingContext } from "./paging.js";

const LONGEST_BACKOFF_MS = 5 * MINUTE_MS;
/** About a day of tries. Counted in tries, so that time spent muted or shut down does not use them up. */
const MAX_ATTEMPTS = 300;
/** Longer than a request may take. */
const LEASE_MS = MINUTE_MS / 2;
const FLUSH_PATIENCE_MS = LEASE_MS + 15 * SECOND_MS;

/** A resolve that overtook its trigger would leave the alert open for ever, so only the first of each key can be due. */
async function dueDeliveries({ store, now }: PagingContext): Promise<PendingDelivery[]> {
  const first = new Map<string, PendingDelivery>();
  for (const delivery of await pendingDeliveries(store.db, now())) {
    const line = JSON.stringify([delivery.channel, delivery.dedupKey]);
    if (!first.has(line)) first.set(line, delivery);
  }
  return [...first.values()].filter((delivery) => delivery.dueMs <= now());
}

async function recordFailure(context: PagingContext, tried: PendingDelivery, cause: unknown): Promise<void> {
  const { channel, attempts } = tried;
  const [error, nowMs] = [messageOf(cause), context.now()];
  const isFinal = cause instanceof RefusedError || attempts >= MAX_ATTEMPTS;
  const waitMs = backoffMs(attempts, { longestMs: LONGEST_BACKOFF_MS });
  await context.store.transaction(async (tx) => {
    const state = isFinal ? "failed" : "pending";
    await updateDelivery(tx, tried, { state, error, updatedMs: nowMs, dueMs: nowMs + waitMs });
    if (cause instanceof ThrottledError) {
      await postponeChannel(tx, channel, nowMs + Math.ceil(Math.min(HOUR_MS, cause.waitMs)));
    }
  });
  if (isFinal) context.log.error({ channel, cause: error }, "a page could not be delivered");
  else context.log.warn({ channel, cause: error }, "a page will be tried again");
}

async function deliverNext(channel: string, sending: Sending): Promise<void> {
  const { context } = sending;
  const { store, now } = context;
  const delivery = (await dueDeliveries(context)).find((due) => due.channel === channel);
  if (!delivery) return;
  const tried = { ...delivery, attempts: delivery.attempts + 1 };
  if (!(await store.transaction((tx) => updateDelivery(tx, delivery, { attempts: tried.attempts })))) return;
  try {
    await sendPage(channel, Page.parse(JSON.parse(delivery.page)), sending);
  } catch (error) {
    if (!sending.signal.aborted) await recordFailure(context, tried, error);
    return;
  }
  await store.transaction((tx) => updateDelivery(tx, tried, { state: "delivered", error: null, updatedMs: now() }));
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

  async function serve(channel: string): Promise<void> {
    const lease = { name: `channel ${channel}`, leaseMs: LEASE_MS };
    while (!sending.signal.aborted && (await withLease(context.store, lease, () => deliverNext(channel, sending)))) {
      if (!(await dueDeliveries(context)).some((due) => due.channel === channel)) return;
    }
  }

  async function dispatch(): Promise<PendingDelivery[]> {
    const due = await dueDeliveries(context);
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
    return due;
  }

  return {
    dispatch: async () => void (await dispatch()),
    async drain() {
      const [startMs, deadlineMs] = [context.now(), Date.now() + FLUSH_PATIENCE_MS];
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
