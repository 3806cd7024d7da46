/** What a session's records amount to. A redelivery leaves it as it was, so an old session does not become news. */
import { hash } from "node:crypto";
import type { SessionRecords } from "../schemas/records.js";

const LENGTH = 22;

/** Whatever the order of the records. A message's id is a hash of its text, so the records stand for that too. */
export function fingerprintOf({ spans, logs, feedback }: SessionRecords): string {
  const records = [...spans, ...logs].map((record) => hash("sha1", JSON.stringify(record), "base64url"));
  return hash("sha256", records.sort().join() + JSON.stringify(feedback), "base64url").slice(0, LENGTH);
}

/** Release 0.1 counted the spans and the log records, and added the scores. */
function countsOf({ spans, logs, feedback }: SessionRecords): string {
  return `${spans.length} ${logs.length} ${JSON.stringify(feedback.length > 1 ? feedback : (feedback[0]?.scores ?? {}))}`;
}

/** `fresh` is the records' fingerprint. `stored` may be one of release 0.1, and is empty for a new session. */
export function isUnchanged(stored: string, records: SessionRecords, fresh: string): boolean {
  return stored === (stored.includes(" ") ? countsOf(records) : fresh);
}
