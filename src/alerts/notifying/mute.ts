import { isHeld, type PendingDelivery } from "../../signal-store/pages/deliveries.js";

/** The deliveries that neither a mute nor a cooldown holds back. */
export const mute = (pending: PendingDelivery[], nowMs: number): PendingDelivery[] =>
  pending.filter((delivery) => !isHeld(delivery, nowMs));
