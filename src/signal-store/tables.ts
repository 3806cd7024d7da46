/** Times are epoch milliseconds, and flags are 0 or 1, so that SQLite and PostgreSQL hold the same values. */

export interface SignalRow {
  id: string;
  /** What its verdicts and its sample go by. It never changes, and no other signal ever has it. */
  key: string;
  /** A `SignalDefinition` as JSON. */
  definition: string;
  detectorVersion: number;
  status: "open" | "resolved" | "regressed" | "ignored";
  owner: string;
  createdMs: number;
  /** A session that was evaluated before this revision gets only verdicts that are not live. */
  watchRevision: number;
  /** Evidence from before this time cannot fire the alert. */
  alertFromMs: number;
  mutedUntilMs: number | null;
  resolvedMs: number | null;
  resolvedRelease: string | null;
  /** Null when the resolve was not tied to one service. */
  resolvedService: string | null;
  resolvedBelow: number | null;
  fixUrl: string | null;
  firstSeenMs: number | null;
  lastSeenMs: number | null;
}

export interface IncidentRow {
  id: string;
  signalId: string;
  detectorVersion: number;
  openedMs: number;
  closedMs: number | null;
}

/** Each claim is a rank digit and a value. The least one wins, whatever the order of arrival. */
export interface TraceRow {
  id: string;
  /** Null while only log records have come. */
  sessionKey: string | null;
  sessionClaim: string | null;
  environmentClaim: string | null;
  serviceClaim: string | null;
  userClaim: string | null;
  hasRoot: number;
  /** Its places in the warehouse, joined by commas. There are two only when two workers met the trace at once. */
  positions: string;
  /** An upper bound on its size, since a redelivery adds to it. */
  bytes: number;
  receivedMs: number;
}

export interface SessionRow {
  key: string;
  id: string;
  environment: string;
  service: string;
  named: number;
  receivedMs: number;
  /** The last activity that intake has seen, and the last that a verdict was written for. */
  activeMs: number;
  evaluatedActiveMs: number | null;
  /** Both are null when the session is not in the work queue. */
  queuedMs: number | null;
  dueMs: number | null;
  touchedRevision: number;
  /** The revision of the latest lease. Null means that no verdict can exist. */
  leaseRevision: number | null;
  leasedUntilMs: number;
  /** What the records amounted to at the last evaluation, and the revision that first saw them so. */
  fingerprint: string;
  settledRevision: number;
}

export interface BackfillRow {
  signalId: string;
  detectorVersion: number;
  fromMs: number;
  /** The revision at its first step. */
  startRevision: number;
  /** Sessions are taken by the hour of their last activity, newest first, then by key. These are the last one's. */
  cursorMs: number;
  cursorKey: string;
  total: number;
  done: number;
  finishedMs: number | null;
}

/** A file that owns more tables adds them to this interface with `declare module`. */
export interface Tables {
  migrations: { name: string };
  revision: { value: number };
  leases: { name: string; holder: string; untilMs: number };
  signals: SignalRow;
  versions: { signalId: string; version: number; detector: string; createdMs: number };
  history: { revision: number; signalId: string; atMs: number; actor: string; action: string; note: string };
  incidents: IncidentRow;
  outbox: { id: number; event: string; createdMs: number };
  outboxCursors: { consumer: string; position: number };
  /** Every key that a signal has had, deleted ones included. */
  signalKeys: { key: string };
  traces: TraceRow;
  sessions: SessionRow;
  /** Feedback that came before its session did. */
  backfills: BackfillRow;
  /** What intake was handed each day, redeliveries included. */
  counters: { dayMs: number; name: string; value: number };
}
