/** Refuses an action that a person chose before they could see a later one on the same matter. */
import { ConflictError } from "../../schemas/errors.js";
import type { Db } from "../store.js";
import { readHistory } from "./history.js";

/** The actions of the history that concern each matter. */
const MATTERS = {
  state: ["resolved", "regressed", "reopened", "ignored"],
  owner: ["assigned"],
  mute: ["muted", "unmuted"],
};
export type Matter = keyof typeof MATTERS;

/** `historySeen` counts the entries of the history that the person had before them. */
export async function refuseIfStale(tx: Db, signalId: string, matter: Matter, historySeen?: number): Promise<void> {
  if (historySeen === undefined) return;
  const unseen = (await readHistory(tx, signalId)).slice(historySeen);
  const entry = unseen.findLast(({ action }) => MATTERS[matter].includes(action));
  if (entry) throw new ConflictError(`Nothing was saved, since ${entry.actor} changed this meanwhile: ${entry.note}`);
}
