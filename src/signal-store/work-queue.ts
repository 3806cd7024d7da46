/** The way out of the work queue: lease, then acknowledge or give back. */
import { HOUR_MS, MINUTE_MS } from "../schemas/time.js";
import { deleteSessionRows, readSessionRows, writeSessionRows } from "./sessions.js";
import { type Db, nextRevision } from "./store.js";
import type { SessionRow } from "./tables.js";

/** A worker that outlives its lease does no harm: the next one writes with a higher revision. */
const LEASE_MS = MINUTE_MS / 2;

export interface Lease {
  /** Taken before anything is read, so that a higher revision has always seen at least as much. */
  revision: number;
  sessions: SessionRow[];
}

export interface LeaseOptions {
  nowMs: number;
  limit: number;
  /** Also takes sessions that are not quiet yet, if they entered the queue by this time. */
  queuedByMs?: number | undefined;
}

export function availableSessions(db: Db, { nowMs, limit, queuedByMs }: LeaseOptions): Promise<SessionRow[]> {
  const free = db
    .selectFrom("sessions")
    .selectAll()
    .where("dueMs", "is not", null)
    .where("leasedUntilMs", "<=", Date.now());
  const ready = free.where(({ eb, or }) =>
    or([
      queuedByMs === undefined ? eb("dueMs", "<=", nowMs) : eb("queuedMs", "<=", queuedByMs),
      // It was queued by a clock that was ahead.
      eb("queuedMs", ">", nowMs + HOUR_MS),
    ]),
  );
  return ready.orderBy("dueMs").limit(limit).execute();
}

export async function leaseSessions(tx: Db, options: LeaseOptions): Promise<Lease> {
  const sessions = await availableSessions(tx, options);
  const revision = await nextRevision(tx, options.nowMs);
  const keys = sessions.map((session) => session.key);
  if (keys.length) {
    const lease = { leaseRevision: revision, leasedUntilMs: Date.now() + LEASE_MS };
    await tx.updateTable("sessions").set(lease).where("key", "in", keys).execute();
  }
  return { revision, sessions };
}

/** Leaves the sessions in the queue, to be tried again after a pause. */
export async function releaseSessions(db: Db, { revision, sessions }: Lease, pauseMs: number): Promise<void> {
  const keys = sessions.map((session) => session.key);
  if (!keys.length) return;
  const held = db.updateTable("sessions").where("key", "in", keys).where("leaseRevision", "=", revision);
  await held.set({ leasedUntilMs: Date.now() + pauseMs }).execute();
}

/** What an evaluation learnt about a session, or "withdrawn" for one that has no trace left. */
export type Settlement = Pick<SessionRow, "fingerprint" | "settledRevision" | "evaluatedActiveMs"> | "withdrawn";

/** A session leaves the queue only if nothing touched it, and no detector changed, since the lease was taken. */
export async function acknowledgeSessions(
  tx: Db,
  { revision, settlements, nowMs }: { revision: number; settlements: ReadonlyMap<string, Settlement>; nowMs: number },
): Promise<void> {
  const newerDetector = await tx
    .selectFrom("signals")
    .select("id")
    .where("watchRevision", ">", revision)
    .executeTakeFirst();
  const updated: SessionRow[] = [];
  const gone: string[] = [];
  for (const row of await readSessionRows(tx, [...settlements.keys()])) {
    const settlement = settlements.get(row.key);
    if (!settlement || row.leaseRevision !== revision) continue;
    const isTouched = row.touchedRevision > revision;
    if (settlement === "withdrawn") {
      if (isTouched) updated.push({ ...row, leasedUntilMs: 0 });
      else gone.push(row.key);
    } else if (newerDetector) {
      updated.push({ ...row, evaluatedActiveMs: settlement.evaluatedActiveMs, leasedUntilMs: 0 });
    } else {
      // A touched session starts a new wait, which must come after the flush that may be running now.
      const queue = isTouched ? { queuedMs: nowMs + 1 } : { queuedMs: null, dueMs: null };
      updated.push({ ...row, ...settlement, ...queue, leasedUntilMs: 0 });
    }
  }
  await deleteSessionRows(tx, gone);
  await writeSessionRows(tx, updated);
}

export interface Backlog {
  queued: number;
  /** Those whose wait is over. */
  due: number;
  oldestDueMs: number | null;
  oldestQueuedMs: number | null;
  /** The earliest last activity of a queued session: buckets from here on may still change. */
  oldestActiveMs: number | null;
}

export async function readBacklog(db: Db, nowMs: number): Promise<Backlog> {
  const row = await db
    .selectFrom("sessions")
    .select(({ fn }) => [
      fn.countAll<number>().as("queued"),
      fn.countAll<number>().filterWhere("dueMs", "<=", nowMs).as("due"),
      fn.min<number | null>("dueMs").filterWhere("dueMs", "<=", nowMs).as("oldestDueMs"),
      fn.min<number | null>("queuedMs").as("oldestQueuedMs"),
      fn.min<number | null>("activeMs").as("oldestActiveMs"),
    ])
    .where("dueMs", "is not", null)
    .executeTakeFirstOrThrow();
  return row;
}
