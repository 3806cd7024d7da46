/** `queue.json` and the two review files. Plain types, because the gate must start without loading zod. */
import type { AcceptedAnswer, CaseSource } from "./case.js";
import type { RunFailure } from "./evidence.js";

export const QUEUE_FORMAT = 1;

export const DISPOSITIONS = ["real-regression", "bad-test", "acceptable-variation"] as const;
export type DispositionKind = (typeof DISPOSITIONS)[number];

export interface PassCount {
  passes: number;
  runs: number;
}

/** The evidence fields are present for failed and flaky cases, and describe one failing run. */
export interface QueueCase extends PassCount {
  id: string;
  suite: string;
  name: string;
  status: "passed" | "failed" | "flaky";
  /** Its passes and runs in the previous queue. */
  previous?: PassCount;
  state?: "new" | "persistent";
  signature?: string;
  failure?: RunFailure;
  input?: unknown;
  output?: unknown;
  expected?: unknown;
  baseline?: unknown;
  answer?: AcceptedAnswer;
  source?: CaseSource;
  dataset?: string;
}

export interface Group {
  signature: string;
  state: "new" | "persistent";
  count: number;
  caseIds: string[];
  assertion: string;
  errorClass: string;
  /** Normalised. */
  message: string;
}

export interface FlakyCase extends PassCount {
  caseId: string;
  minPassRate?: number;
  /** Its pass rate is significantly below that of the previous queue. */
  fell: boolean;
}

export interface QueueRun {
  report: string;
  cases: number;
  /** Why the run cannot be trusted to be whole. */
  problem?: string;
}

export interface Queue {
  format: typeof QUEUE_FORMAT;
  builtAt: string;
  summary: {
    cases: number;
    passed: number;
    failed: number;
    flaky: number;
    skipped: number;
    /** Cases that failed in the previous queue and pass now. */
    fixed: number;
    /** Cases of the previous queue that did not run. */
    missing: number;
    passHatK: number[];
  };
  runs: QueueRun[];
  groups: Group[];
  flaky: FlakyCase[];
  cases: QueueCase[];
}

/** Who decided, when and why. */
export interface Review {
  reason: string;
  reviewer: string;
  /** YYYY-MM-DD, in UTC. */
  date: string;
}

export interface Disposition extends Review {
  signature: string;
  /** The group's title, for readers of the file. */
  failure: string;
  disposition: DispositionKind;
  /** The last day on which a real regression may still fail. */
  until?: string;
  caseIds: string[];
}

export interface Quarantined extends Review {
  caseId: string;
  name: string;
}
