/** Runs a detector version over stored sessions, newest first. Its place is saved after each step, so it resumes. */
import { isDeepStrictEqual } from "node:util";
import type { Pipeline } from "../ingest/pipeline.js";
import { MINUTE_MS } from "../schemas/time.js";
import { withLease } from "../signal-store/leases.js";
import { sessionsBefore } from "../signal-store/sessions.js";
import { findBackfill, saveBackfill, unfinishedBackfills } from "../signal-store/signals/backfills.js";
import { recordHistory, SYSTEM } from "../signal-store/signals/history.js";
import { getSignal } from "../signal-store/signals/signals.js";
import { counted } from "../text/figures.js";
import { evaluateSessions } from "./evaluate.js";

const SESSIONS_PER_STEP = 500;

async function step(pipeline: Pipeline, signalId: string): Promise<void> {
  const { store } = pipeline;
  const signal = await getSignal(store.db, signalId);
  const before = await findBackfill(store.db, signal);
  if (before?.finishedMs !== null) return;
  const rows = await sessionsBefore(store.db, { ...before, limit: SESSIONS_PER_STEP });
  // A session that was never evaluated may not be over yet, and the worker will give it to this version anyway.
  const keys = rows.filter((row) => row.fingerprint !== "").map((row) => row.key);
  await evaluateSessions(pipeline, keys, [signal]);
  await store.transaction(async (tx) => {
    if (!isDeepStrictEqual(await findBackfill(tx, signal), before)) return;
    const done = before.done + rows.length;
    const last = rows[SESSIONS_PER_STEP - 1];
    if (last) {
      const total = Math.max(before.total, done);
      return saveBackfill(tx, { ...before, done, total, cursorMs: last.receivedMs, cursorKey: last.key });
    }
    const nowMs = pipeline.now();
    await saveBackfill(tx, { ...before, done, total: done, finishedMs: nowMs });
    const note = `Detector version ${signal.detectorVersion} ran on ${counted(done, "stored session")}.`;
    await recordHistory(tx, signalId, { actor: SYSTEM, nowMs, action: "backfilled", note });
  });
}

/** Takes each unfinished backfill one step further, and says whether there was one to take. */
export async function advanceBackfills(pipeline: Pipeline): Promise<boolean> {
  let advanced = false;
  for (const { signalId } of await unfinishedBackfills(pipeline.store.db)) {
    const lease = { name: `backfill ${signalId}`, leaseMs: MINUTE_MS / 2 };
    if (await withLease(pipeline.store, lease, () => step(pipeline, signalId))) advanced = true;
  }
  return advanced;
}
