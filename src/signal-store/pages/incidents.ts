import { randomUUID } from "node:crypto";
import type { SignalEvent } from "../../schemas/events.js";
import { publishEvent } from "../outbox/outbox.js";
import { type Act, recordHistory, SYSTEM } from "../signals/history.js";
import { type StoredSignal, updateSignal } from "../signals/signals.js";
import type { Db } from "../store.js";
import type { IncidentRow } from "../tables.js";

type Detail = Partial<
  Pick<SignalEvent, "evidence" | "trouble" | "closedBy" | "incidentId" | "sessionKey" | "cooldownUntilMs" | "blindness">
>;

/** Writes a transition's history entry and its outbox event. */
export async function announce(
  tx: Db,
  signal: StoredSignal,
  { type, reason, actor, nowMs, ...detail }: Act & Detail & Pick<SignalEvent, "type" | "reason">,
): Promise<void> {
  await recordHistory(tx, signal.id, {
    actor,
    nowMs,
    action: detail.closedBy ? "incident closed" : type,
    note: reason,
  });
  await publishEvent(tx, {
    type,
    reason,
    signalId: signal.id,
    detectorVersion: signal.detectorVersion,
    atMs: nowMs,
    ...detail,
  });
}

export interface OpenOptions extends Pick<Detail, "evidence" | "trouble" | "cooldownUntilMs"> {
  nowMs: number;
  reason: string;
  /** A closed incident to open again, within the cooldown. */
  reopenId?: string | undefined;
}

/** The alert fires. A resolved signal regresses. `signal` must have been read in this transaction. */
export async function openIncident(
  tx: Db,
  signal: StoredSignal,
  { reopenId, ...options }: OpenOptions,
): Promise<string> {
  if (signal.incidentId) return signal.incidentId;
  const id = reopenId ?? randomUUID();
  await tx
    .insertInto("incidents")
    .values({ id, signalId: signal.id, detectorVersion: signal.detectorVersion, openedMs: options.nowMs })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ closedMs: null }))
    .execute();
  const regresses = signal.status === "resolved";
  if (regresses) await updateSignal(tx, signal.id, { status: "regressed" });
  await announce(tx, signal, {
    ...options,
    actor: SYSTEM,
    type: regresses ? "regressed" : "escalated",
    incidentId: id,
  });
  return id;
}

export interface CloseOptions extends Act, Pick<Detail, "evidence" | "closedBy"> {
  reason: string;
}

export async function endIncident(tx: Db, incidentId: string, nowMs: number): Promise<void> {
  await tx.updateTable("incidents").set({ closedMs: nowMs }).where("id", "=", incidentId).execute();
}

/** The alert stops firing. `signal` must have been read in this transaction. */
export async function closeIncident(tx: Db, signal: StoredSignal, options: CloseOptions): Promise<void> {
  if (!signal.incidentId) return;
  await endIncident(tx, signal.incidentId, options.nowMs);
  await announce(tx, signal, { ...options, type: "recovered", incidentId: signal.incidentId });
}

/** Oldest first. */
export function listIncidents(db: Db, signalId: string): Promise<IncidentRow[]> {
  return db.selectFrom("incidents").selectAll().where("signalId", "=", signalId).orderBy("openedMs").execute();
}
