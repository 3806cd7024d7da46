import type { Session } from "../schemas/session.js";
import type { Outcome } from "../schemas/verdict.js";

export interface DetectorVersion {
  /** It stays the same when the signal is renamed. */
  signalKey: string;
  version: number;
}

/** How the tables name a detector version. */
export const detectorName = ({ signalKey, version }: DetectorVersion): string => `${signalKey}@${version}`;

export function detectorNamed(name: string): DetectorVersion {
  const at = name.lastIndexOf("@");
  return { signalKey: name.slice(0, at), version: Number(name.slice(at + 1)) };
}

export interface Verdict extends DetectorVersion {
  outcome: Outcome;
  /** False when the session was over before this version existed. Such a verdict never pages. */
  live: boolean;
}

export interface Evaluation {
  sessionKey: string;
  session: Session;
  /** Whether the agent gave the session an id. */
  named: boolean;
  /** What the session's records amount to, and the revision that first saw them so. */
  fingerprint: string;
  settledRevision: number;
  verdicts: Verdict[];
}
