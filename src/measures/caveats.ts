/** Reasons to doubt a rate: it counts only the sessions that were decided, and those may not stand for the rest. */
import type { Funnel } from "../schemas/api/measures.js";
import type { StoredSignal } from "../signal-store/signals/signals.js";
import { count, counted, share } from "../text/figures.js";

/** Fewer than this are the stragglers of ordinary work. */
const NOTABLE_SHARE = 0.05;
/** A judge always has some sessions waiting. */
const NOTABLE_PENDING = 0.2;

/** Whether the detector has missed a notable part of the window's `total` sessions. */
export const hasGap = ({ seen }: Funnel, total: number): boolean => total - seen > NOTABLE_SHARE * total;

export function caveatsOf({ id, status, definition }: StoredSignal, sessions: Funnel, total: number): string[] {
  if (!definition.detector) return [];
  const { seen, errors, pending, evaluated } = sessions;
  const asked = evaluated + errors + pending;
  const caveats: string[] = [];
  if (errors > NOTABLE_SHARE * asked) {
    caveats.push(
      `The detector failed on ${share({ matched: errors, evaluated: asked })} of the sessions, which are left out.`,
    );
  }
  if (pending > NOTABLE_PENDING * asked) {
    caveats.push(
      `The judge has yet to answer for ${share({ matched: pending, evaluated: asked })} of the sessions, which are left out.`,
    );
  }
  if (hasGap(sessions, total)) {
    const help =
      status === "ignored" ? "An ignored signal is not evaluated." : `To fill the gap, run \`signals backfill ${id}\`.`;
    caveats.push(
      `The detector has not seen ${count(total - seen)} of the window's ${counted(total, "session")}. ${help}`,
    );
  }
  return caveats;
}
