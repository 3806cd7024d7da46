/** The way into the work queue: which sessions a stored batch touched, and when each falls due. */
import { MINUTE_MS } from "../schemas/time.js";
import { deleteSessionRows, readSessionRows, writeSessionRows } from "./sessions.js";
import { chunksOf, type Db, nextRevision } from "./store.js";
import type { SessionRow, TraceRow } from "./tables.js";
import { mergeTraces, readTraces, type SessionIdentity, sessionOfTrace, writeTraces } from "./traces.js";

/** Often only the root span names the session, and the root comes last. */
const ROOTLESS_HOLD_MS = 30 * MINUTE_MS;
/** A session that never goes quiet is evaluated this often. */
const MAX_WAIT_MS = 15 * MINUTE_MS;

/** What one write holds of a trace. */
export interface Arrival {
  trace: TraceRow;
  /** The end of its latest span, or null if it holds only log records. */
  activeMs: number | null;
}

export interface QueueOptions {
  nowMs: number;
  quietMs: number;
  perService: boolean;
}

interface Touch {
  identity: SessionIdentity;
  activeMs: number;
  receivedMs: number;
}

function dueMsOf(queuedMs: number, state: { named: boolean; rootless: boolean }, options: QueueOptions): number {
  const quietAtMs = options.nowMs + options.quietMs;
  const latestMs = queuedMs + Math.max(MAX_WAIT_MS, options.quietMs);
  if (!state.rootless) return Math.min(quietAtMs, latestMs);
  return state.named ? latestMs : Math.max(latestMs, queuedMs + ROOTLESS_HOLD_MS);
}

/** For each session that has a trace, whether one of them lacks its root. */
async function rootlessBySession(tx: Db, keys: string[]): Promise<Map<string | null, boolean>> {
  const found = new Map<string | null, boolean>();
  for (const chunk of chunksOf(keys, 5000)) {
    const rows = await tx
      .selectFrom("traces")
      .select(({ fn }) => ["sessionKey", fn.min("hasRoot").as("allRooted")])
      .where("sessionKey", "in", chunk)
      .groupBy("sessionKey")
      .execute();
    for (const row of rows) found.set(row.sessionKey, !row.allRooted);
  }
  return found;
}

function newSession({ identity, activeMs, receivedMs }: Touch): SessionRow {
  const unqueued = { queuedMs: null, dueMs: null, touchedRevision: 0, leaseRevision: null, leasedUntilMs: 0 };
  const unevaluated = { evaluatedActiveMs: null, fingerprint: "", settledRevision: 0 };
  return { ...identity, activeMs, receivedMs, ...unqueued, ...unevaluated };
}

async function queueSessions(
  tx: Db,
  touches: Map<string, Touch>,
  left: Set<string>,
  options: QueueOptions,
): Promise<void> {
  const keys = [...new Set([...touches.keys(), ...left])];
  const stored = new Map((await readSessionRows(tx, keys)).map((row) => [row.key, row]));
  const unseen = [...touches.values()].filter((touch) => !stored.has(touch.identity.key));
  for (const touch of unseen) stored.set(touch.identity.key, newSession(touch));
  const rootless = await rootlessBySession(tx, keys);
  const touchedRevision = await nextRevision(tx, options.nowMs);
  const queued: SessionRow[] = [];
  const unneeded: string[] = [];
  for (const row of stored.values()) {
    const isEmpty = !rootless.has(row.key);
    if (isEmpty && row.leaseRevision === null) {
      unneeded.push(row.key);
      continue;
    }
    const touch = touches.get(row.key);
    const queuedMs = row.queuedMs ?? options.nowMs;
    queued.push({
      ...row,
      activeMs: Math.max(row.activeMs, touch?.activeMs ?? 0),
      receivedMs: Math.max(row.receivedMs, touch?.receivedMs ?? 0),
      touchedRevision,
      queuedMs,
      // A session that has lost its last trace is due at once, to withdraw its verdicts.
      dueMs: isEmpty
        ? options.nowMs
        : dueMsOf(queuedMs, { named: row.named === 1, rootless: rootless.get(row.key) === true }, options),
    });
  }
  await deleteSessionRows(tx, unneeded);
  await writeSessionRows(tx, queued);
}

/** Records each trace's session and queues it. Doing this twice, or in another order, gives the same sessions. */
export async function recordArrivals(tx: Db, arrivals: Arrival[], options: QueueOptions): Promise<void> {
  const known = await readTraces(
    tx,
    arrivals.map((arrival) => arrival.trace.id),
  );
  const touches = new Map<string, Touch>();
  const left = new Set<string>();
  const traces = arrivals.map(({ trace: arrived, activeMs }) => {
    const before = known.get(arrived.id);
    const trace = before ? mergeTraces(before, arrived) : arrived;
    if (activeMs === null && trace.sessionKey === null) return trace;
    const identity = sessionOfTrace(trace, options.perService);
    if (trace.sessionKey !== null && trace.sessionKey !== identity.key) left.add(trace.sessionKey);
    const touch = touches.get(identity.key) ?? { identity, activeMs: 0, receivedMs: 0 };
    touch.activeMs = Math.max(touch.activeMs, activeMs ?? 0);
    touch.receivedMs = Math.max(touch.receivedMs, trace.receivedMs);
    touches.set(identity.key, touch);
    return { ...trace, sessionKey: identity.key };
  });
  await writeTraces(tx, traces);
  await queueSessions(tx, touches, left, options);
}
