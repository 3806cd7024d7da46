/**
 * Retention deletes for good, so it does not act on a clock that has jumped ahead. From inside, a wrong clock looks just
 * like a server that was off for a long time. So it waits until the clock comes back, or a person vouches for it, or
 * the server has lived with the new time for a week.
 */
import type { Status } from "../schemas/api/status.js";
import { DAY_MS, iso } from "../schemas/time.js";
import { type Clock, readClock, writeClock } from "../signal-store/clock.js";
import type { Db } from "../signal-store/store.js";

/** A server may be off over a holiday. A wrong clock within this deletes that much too early. */
const LONGEST_GAP_MS = 7 * DAY_MS;
const HOLD_MS = 7 * DAY_MS;

export function clockAt({ trustedMs, jumpedToMs }: Clock, nowMs: number): Clock {
  const trusted = { trustedMs: nowMs, jumpedToMs: null };
  if (!trustedMs || nowMs - trustedMs <= LONGEST_GAP_MS) return trusted;
  const isNewJump = jumpedToMs === null || nowMs < jumpedToMs || nowMs - jumpedToMs > HOLD_MS + LONGEST_GAP_MS;
  if (isNewJump) return { trustedMs, jumpedToMs: nowMs };
  return nowMs - jumpedToMs >= HOLD_MS ? trusted : { trustedMs, jumpedToMs };
}

/** Notes the reading, and says whether retention may act on it. */
export async function checkClock(db: Db, nowMs: number): Promise<boolean> {
  const clock = clockAt(await readClock(db), nowMs);
  await writeClock(db, clock);
  return clock.jumpedToMs === null;
}

export function trustClock(db: Db, nowMs: number): Promise<void> {
  return writeClock(db, { trustedMs: nowMs, jumpedToMs: null });
}

export async function readRetentionHold(db: Db, nowMs: number): Promise<Status["retentionHold"]> {
  const { trustedMs, jumpedToMs } = clockAt(await readClock(db), nowMs);
  return jumpedToMs === null ? null : { from: iso(trustedMs), to: iso(jumpedToMs), until: iso(jumpedToMs + HOLD_MS) };
}
