import { HOUR_MS } from "../../schemas/time.js";
import type { PendingDelivery } from "../../signal-store/pages/deliveries.js";

/** The longest pause that a channel may ask for. A try that is due much later was planned by a clock that ran ahead. */
export const LONGEST_PAUSE_MS = HOUR_MS;

/** A resolve that overtook its trigger would leave the alert open for ever, so only the first of each key can be due. */
export function order(pending: PendingDelivery[], nowMs: number): PendingDelivery[] {
  const first = new Map<string, PendingDelivery>();
  for (const delivery of pending) {
    const line = JSON.stringify([delivery.channel, delivery.dedupKey]);
    if (!first.has(line)) first.set(line, delivery);
  }
  return [...first.values()].filter(({ dueMs }) => dueMs <= nowMs || dueMs > nowMs + 2 * LONGEST_PAUSE_MS);
}
