import { InputError } from "../schemas/errors.js";
import { iso } from "../schemas/time.js";
import { closeIncident } from "../signal-store/pages/incidents.js";
import { recordHistory } from "../signal-store/signals/history.js";
import type { Request } from "../signal-store/signals/lifecycle.js";
import { type StoredSignal, updateSignal } from "../signal-store/signals/signals.js";
import type { Db } from "../signal-store/store.js";
import { utcMinute } from "../text/figures.js";
import { readMemory, writeNotified } from "./memory.js";

/** Closes the open incident, and forgets the traffic before `sinceMs`. `signal` must have been read in `tx`. */
export async function acceptBaseline(
  tx: Db,
  signal: StoredSignal,
  { sinceMs, note, ...act }: Request & { sinceMs?: number | undefined },
): Promise<void> {
  if (sinceMs !== undefined && sinceMs > act.nowMs) throw new InputError("since must not be in the future.");
  if (signal.resolvedBelow !== null) {
    throw new InputError(`"${signal.id}" is held to the rate that its resolve named. Resolve it again to change that.`);
  }
  const { notified } = await readMemory(tx, signal.id, act.nowMs);
  const levelFromMs = notified.fired?.incidentId === signal.incidentId ? notified.fired.levelFromMs : act.nowMs;
  const baselineFromMs = sinceMs ?? Math.min(levelFromMs, act.nowMs);
  const reason =
    `The rate since ${utcMinute(iso(baselineFromMs))} is accepted as the new baseline. ${note ?? ""}`.trim();
  await recordHistory(tx, signal.id, { ...act, action: "accepted baseline", note: reason });
  await closeIncident(tx, signal, {
    ...act,
    closedBy: "accepted baseline",
    reason: "The present rate was accepted as the new baseline.",
  });
  await updateSignal(tx, signal.id, { alertFromMs: act.nowMs });
  await writeNotified(tx, signal.id, { ...notified, fired: null, baselineFromMs });
}
