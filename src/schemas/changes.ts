/** "Session changed": what the worker that stored a piece tells the session's owner. It holds no content and no user's id. */

export const CHANGES_FORMAT = 1;

export interface Change {
  /** The session's key. */
  key: string;
  atMs: number;
  /** With no `trace`, the session is due at once unless this is set. */
  isWaiting?: boolean;
  /** Absent when something other than the records has changed, such as a score. */
  trace?: {
    id: string;
    /** How many pieces of it are stored. The owner gives no verdict before it has read that many. */
    pieces: number;
    state: "rooted" | "rootless" | "gone";
    /** Whether the agent gave the session an id. */
    named: boolean;
    /** Nothing of the trace was stored before. */
    isFirst: boolean;
    activeMs: number;
    /** What the change has added. */
    bytes: number;
  };
}

/** One entry of the log. `flush` makes all that came before it due. */
export interface ChangeRecord {
  changes: Change[];
  flush?: true;
}

export const encodeChanges = (record: ChangeRecord): string => JSON.stringify({ format: CHANGES_FORMAT, ...record });

/** This is a hot path, and only workers write the log, so it checks no more than the envelope. */
export function decodeChanges(text: string): ChangeRecord {
  const { format, changes, flush } = JSON.parse(text);
  if (format === CHANGES_FORMAT && Array.isArray(changes)) return { changes, flush };
  if (typeof format !== "number") throw new TypeError("The record names no format.");
  throw new RangeError(`The changes have format ${format}, and this version reads ${CHANGES_FORMAT}. Upgrade.`);
}
