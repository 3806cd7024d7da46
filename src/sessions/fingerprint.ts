/** What a session's records amount to. A redelivery leaves it as it was, so an old session does not become news. */
import { hash } from "node:crypto";
import type { AnyRecord, SessionRecords } from "../schemas/records.js";

const LENGTH = 22;

/** Each call resends the history, so hashing all of every input would take quadratic time. */
const INPUT_ENDS = 16;

/** A message's id is a hash of its text. */
function outlineOf(record: AnyRecord): string {
  const { input = [] } = record;
  if (input.length <= 2 * INPUT_ENDS) return JSON.stringify(record);
  return JSON.stringify({ ...record, input: [input.length, input.slice(0, INPUT_ENDS), input.slice(-INPUT_ENDS)] });
}

/** Whatever the order of the records. */
export function fingerprintOf({ spans, logs, feedback }: SessionRecords): string {
  const outlines = [...spans, ...logs].map(outlineOf).sort();
  return hash("sha256", outlines.join() + JSON.stringify(feedback), "base64url").slice(0, LENGTH);
}

/** Release 0.1 counted the spans and the log records, and added the scores. */
function countsOf({ spans, logs, feedback }: SessionRecords): string {
  return `${spans.length} ${logs.length} ${JSON.stringify(feedback.length > 1 ? feedback : (feedback[0]?.scores ?? {}))}`;
}

/** `fresh` is the records' fingerprint. `stored` may be one of release 0.1, and is empty for a new session. */
export function isUnchanged(stored: string, records: SessionRecords, fresh: string): boolean {
  return stored === (stored.includes(" ") ? countsOf(records) : fresh);
}
