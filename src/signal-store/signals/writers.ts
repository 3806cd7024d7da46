/** Who last wrote each signal, and from where. It keeps a file from undoing an edit that was made elsewhere. */
import type { WriterSource } from "../../schemas/api/signals.js";
import { canonicalJson, sha256 } from "../../schemas/case-id.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import type { Db } from "../store.js";
import type { Act } from "./history.js";
import type { StoredSignal } from "./signals.js";

export interface WriterRow {
  signalId: string;
  source: WriterSource;
  actor: string;
  atMs: number;
  /** 1 once a file has held the signal. */
  hadFile: number;
  /** What was typed on screen, with its comments. */
  text: string | null;
}

declare module "../tables.js" {
  interface Tables {
    writers: WriterRow;
  }
}

/** A hash of what a definition says, whatever its id. */
export const contentOf = ({ id, ...content }: SignalDefinition): string => sha256(canonicalJson(content));

export interface Written extends WriterRow {
  /** Names this write. An edit that restores earlier content has a new one. */
  revision: string;
}

export async function readWriter(db: Db, signal: StoredSignal): Promise<Written> {
  const stored = await db.selectFrom("writers").selectAll().where("signalId", "=", signal.id).executeTakeFirst();
  // During a rolling upgrade, a process of the earlier release can still create a signal.
  const row = stored ?? {
    signalId: signal.id,
    source: "file",
    actor: "",
    atMs: signal.createdMs,
    hadFile: 1,
    text: null,
  };
  return { ...row, revision: sha256(`${row.atMs} ${contentOf(signal.definition)}`).slice(0, 12) };
}

export interface Write extends Act {
  source: WriterSource;
  text?: string | undefined;
}

export async function recordWrite(tx: Db, signalId: string, { source, actor, nowMs, text }: Write): Promise<void> {
  const change = { source, actor, atMs: nowMs, text: text ?? null, ...(source === "file" && { hadFile: 1 }) };
  await tx
    .insertInto("writers")
    .values({ signalId, hadFile: 0, ...change })
    .onConflict((conflict) => conflict.column("signalId").doUpdateSet(change))
    .execute();
}
