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

/** One way in which a case failed: a cause, with the answer that the agent gave in that run. */
export interface CaseFailure {
  signature: string;
  /** Its signature of version 1, where that differs. Dispositions and queues of that version know it by this one. */
  signatureV1?: string;
  /** Whether the case had this cause in the previous queue. */
  state?: "new" | "persistent";
  failure?: RunFailure;
  output?: unknown;
  answer?: AcceptedAnswer;
  /** Equal for equal answers. An acceptable variation covers these. */
  fingerprint?: string;
  /** Neither the evidence nor the message holds the whole answer, so no later run has this fingerprint. */
  isAnswerUnknown?: boolean;
}

/** The evidence fields are present for failed and flaky cases, and describe the latest run of the commonest cause. */
export interface QueueCase extends PassCount, Partial<CaseFailure> {
  id: string;
  suite: string;
  name: string;
  status: "passed" | "failed" | "flaky";
  /** Its passes and runs in the previous queue. */
  previous?: PassCount;
  minPassRate?: number;
  input?: unknown;
  expected?: unknown;
  baseline?: unknown;
  source?: CaseSource;
  dataset?: string;
  /** Its other causes, and its other answers. */
  others?: CaseFailure[];
}

export interface Group {
  signature: string;
  /** Whether the previous queue had this cause. */
  state: "new" | "persistent";
  count: number;
  /** How many of its cases did not have this cause in the previous queue. */
  newCases: number;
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
  /** What the report cannot rule out. */
  caveat?: string;
  /** Hashes of its tests' names in order, where the report does not say whether the runner reached the end. */
  order?: string[];
}

export interface Queue {
  format: typeof QUEUE_FORMAT;
  signatureVersion: 1 | 2;
  builtAt: string;
  /** A hash of the machine and the folder, which tells a downloaded queue from one that was built here. */
  builtIn?: string;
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

/** An answer that a reviewer accepted, with what it takes to undo that. */
export interface ReviewedAnswer {
  caseId: string;
  fingerprint: string;
  dataset?: string;
  answer?: AcceptedAnswer;
  /** The `expect.output` that the case's author wrote, if this answer took its place. */
  replaced?: string;
}

export interface Disposition extends Review {
  signature: string;
  /** The default is 1. */
  signatureVersion?: 1 | 2;
  /** The group's title, for readers of the file. */
  failure: string;
  disposition: DispositionKind;
  /** The last day on which a real regression may still fail. */
  until?: string;
  caseIds: string[];
  /** All that an acceptable variation covers. */
  answers?: ReviewedAnswer[];
  /** The fingerprints of answers that were accepted before a real regression, and that it is not about. */
  except?: string[];
}

export interface Quarantined extends Review {
  caseId: string;
  name: string;
}
