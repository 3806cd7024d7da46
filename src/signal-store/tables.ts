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
}

export interface IncidentRow {
  id: string;
  signalId: string;
  detectorVersion: number;
  openedMs: number;
  closedMs: number | null;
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
  leases: { name: string; holder: string; untilMs: number };
  signals: SignalRow;
  versions: { signalId: string; version: number; detector: string; createdMs: number };
  history: { revision: number; signalId: string; atMs: number; actor: string; action: string; note: string };
  incidents: IncidentRow;
  outbox: { id: number; event: string; createdMs: number };
  /** A consumer is done with the events up to its position, and with the later ones that it is listed as having handled. */
  outboxCursors: { consumer: string; position: number };
  outboxHandled: { consumer: string; id: number };
  /** Every key that a signal has had, deleted ones included. */
  signalKeys: { key: string };
  backfills: BackfillRow;
  /** What intake was handed each day, redeliveries included. */
  counters: { dayMs: number; name: string; value: number };
}
