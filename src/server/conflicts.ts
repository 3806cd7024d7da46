/** Decides whether a write would undo what someone else did, and shows what would be lost. */
import { type Applied, WRITTEN_WHERE, type WriterSource } from "../schemas/api/signals.js";
import type { SignalDefinition } from "../schemas/signal.js";
import { iso } from "../schemas/time.js";
import { differenceOf } from "../signal-files/write.js";
import { findFormerId } from "../signal-store/signals/former-ids.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { contentOf, readWriter } from "../signal-store/signals/writers.js";
import type { Db } from "../signal-store/store.js";
import { utcMinute } from "../text/figures.js";

export interface Claim {
  source: WriterSource;
  /** The revision that the writer had seen. */
  basedOn?: string | undefined;
  /** A server applies its folder at every start, which is nobody's decision to bring a signal back. */
  isAtStart?: boolean;
}

export const byWhom = ({ actor, atMs }: { actor: string; atMs: number }): string =>
  `by ${actor || "someone"} at ${utcMinute(iso(atMs))}`;

export async function conflictOf(
  db: Db,
  stored: StoredSignal | undefined,
  given: SignalDefinition,
  { source, basedOn, isAtStart }: Claim,
): Promise<Applied["conflict"]> {
  if (!stored) {
    const former = source === "file" ? await findFormerId(db, given.id) : undefined;
    if (former?.signalId) return { reason: `It was renamed to ${former.signalId} ${byWhom(former)}.`, difference: "" };
    if (!isAtStart || former?.content !== contentOf(given)) return undefined;
    return { reason: `It was deleted ${byWhom(former)}.`, difference: "" };
  }
  if (contentOf(stored.definition) === contentOf(given)) return undefined;
  const written = await readWriter(db, stored);
  // One file may replace another, as git has settled which is right. A program that names no revision means to write.
  const isUnopposed = source === "file" ? written.source === "file" : basedOn === undefined;
  if (isUnopposed || basedOn === written.revision) return undefined;
  return {
    reason: `It was last written ${WRITTEN_WHERE[written.source]}, ${byWhom(written)}.`,
    difference: differenceOf(["server", stored.definition], ["yours", given]),
  };
}
