import { NotFoundError, RenamedError } from "../../schemas/errors.js";
import { SignalDefinition, type SignalState } from "../../schemas/signal.js";
import { DAY_MS } from "../../schemas/time.js";
import type { DetectorVersion } from "../../warehouse/verdicts.js";
import type { Db } from "../store.js";
import type { SignalRow } from "../tables.js";
import { findFormerId } from "./former-ids.js";

export interface StoredSignal extends Omit<SignalRow, "definition"> {
  definition: SignalDefinition;
  /** The incident that is open now. */
  incidentId: string | null;
  firstSeenMs: number | null;
  lastSeenMs: number | null;
}

async function read(db: Db, id?: string): Promise<StoredSignal[]> {
  const all = db
    .selectFrom("signals")
    .leftJoin("incidents", (join) => join.onRef("signalId", "=", "signals.id").on("closedMs", "is", null))
    .leftJoin("seen", (join) => join.onRef("signalKey", "=", "key").onRef("version", "=", "signals.detectorVersion"))
    .selectAll("signals")
    .select(["incidents.id as incidentId", "firstSeenMs", "lastSeenMs"])
    .orderBy("signals.id");
  const rows = await (id === undefined ? all : all.where("signals.id", "=", id)).execute();
  return rows.map((row) => ({ ...row, definition: SignalDefinition.parse(JSON.parse(row.definition)) }));
}

export const listSignals = (db: Db): Promise<StoredSignal[]> => read(db);

/** The signals that are evaluated: all but the ignored ones. */
export async function activeSignals(db: Db): Promise<StoredSignal[]> {
  return (await read(db)).filter((signal) => signal.status !== "ignored");
}

export async function findSignal(db: Db, id: string): Promise<StoredSignal | undefined> {
  return (await read(db, id))[0];
}

export async function getSignal(db: Db, id: string): Promise<StoredSignal> {
  const signal = await findSignal(db, id);
  if (signal) return signal;
  const newId = (await findFormerId(db, id))?.signalId;
  if (newId) throw new RenamedError(id, newId);
  throw new NotFoundError(`There is no signal "${id}". See \`signals list\`, or add it with \`signals apply\`.`);
}

export async function updateSignal(tx: Db, id: string, values: Partial<SignalRow>): Promise<void> {
  await tx.updateTable("signals").set(values).where("id", "=", id).execute();
}

export function detectorOf(signal: StoredSignal): DetectorVersion {
  return { signalKey: signal.key, version: signal.detectorVersion };
}

export function listVersions(
  db: Db,
  signalId?: string,
): Promise<{ signalId: string; version: number; createdMs: number }[]> {
  const all = db.selectFrom("versions").select(["signalId", "version", "createdMs"]).orderBy("version");
  return (signalId === undefined ? all : all.where("signalId", "=", signalId)).execute();
}

const NEW_FOR_MS = 7 * DAY_MS;

export function stateOf(signal: StoredSignal, nowMs: number): SignalState {
  if (signal.status !== "open") return signal.status;
  if (signal.incidentId) return "escalating";
  return nowMs < signal.createdMs + NEW_FOR_MS ? "new" : "ongoing";
}
