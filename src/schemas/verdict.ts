import { z } from "zod";

export const VerdictStatus = z.enum(["out_of_scope", "not_sampled", "pending", "error", "no_match", "match"]);
export type VerdictStatus = z.infer<typeof VerdictStatus>;

export interface Occurrence {
  atMs: number;
  release: string;
  traceId: string;
  spanId: string;
  /** The step that shows it, or null when the detector named none. */
  seq: number | null;
  /** One line of evidence, such as the tool's name and error. */
  summary: string;
}

/** One detector's answer for one session. A match has at least one occurrence, and nothing else has any. */
export interface Outcome {
  status: VerdictStatus;
  reason: string;
  /** A judge's confidence that the session matches, from 0 to 1. */
  score: number | null;
  occurrences: Occurrence[];
  /** A metric's number. Its status is `no_match`, since only other sessions can tell whether it is high. */
  value?: number;
}

export function outcomeOf(status: Exclude<VerdictStatus, "match">, reason = ""): Outcome {
  return { status, reason, score: null, occurrences: [] };
}

/** Sessions by their last activity, in one step of a series. */
export interface Bucket {
  startMs: number;
  seen: number;
  evaluated: number;
  matched: number;
  errors: number;
  /** The part that may page. */
  liveEvaluated: number;
  liveMatched: number;
  liveErrors: number;
}
