import { z } from "zod";
import { AcceptedAnswer, CaseSource, MinPassRate } from "./case.js";

export const EVIDENCE_FORMAT = 1;
/** The JUnit property through which a test names its case. */
export const CASE_ID_PROPERTY = "signals.caseId";
/** The JUnit property that holds a test's evidence as JSON, which ties it to that one run. */
export const EVIDENCE_PROPERTY = "signals.evidence";

const format = z.literal(EVIDENCE_FORMAT, "this format is unknown: upgrade llm-signals");

export const RunFailure = z.object({
  assertion: z.string(),
  errorClass: z.string(),
  /** The cause. It goes into the signature. */
  message: z.string(),
  /** What else a reader needs, such as a stack or a judge's reasoning. It stays out of the signature. */
  detail: z.string().optional(),
  /** The check as it was written, where the message shows only its values. It goes into the signature. */
  check: z.string().optional(),
});
export type RunFailure = z.infer<typeof RunFailure>;

/** One run of one case. Only `passed` is a pass. */
export const CaseRun = z.object({
  status: z.enum(["passed", "failed", "inconclusive"]),
  failure: RunFailure.optional(),
  output: z.unknown().optional(),
  /** What a replayed agent did, in the form that a reviewer can accept. */
  answer: AcceptedAnswer.optional(),
  /** A hash of the answer or output from before it was scrubbed, since pseudonyms differ from process to process. */
  fingerprint: z.string().optional(),
});
export type CaseRun = z.infer<typeof CaseRun>;

/** What was recorded in one try of a test that a runner may retry or repeat. */
export const Try = CaseRun.pick({ output: true, fingerprint: true }).extend({
  /** How many of the failures that the report lists for the test arose in this try. */
  failures: z.int().min(0),
  assertion: z.string().nullish(),
  /** Every run, when the try ran its case several times. */
  runs: z.array(CaseRun).optional(),
});
export type Try = z.infer<typeof Try>;

/** What a test knows about its case, and a report does not. */
export const Evidence = z.object({
  format: format.default(EVIDENCE_FORMAT),
  /** Computed from the suite, name and input when it is left out. */
  caseId: z.string().min(1).optional(),
  suite: z.string(),
  name: z.string(),
  /** How the test runner names the test, if not by `suite` and `name`. */
  test: z.object({ suite: z.string(), name: z.string() }).optional(),
  status: z.enum(["passed", "failed"]).optional(),
  input: z.unknown().default(null),
  output: z.unknown().optional(),
  expected: z.unknown().optional(),
  baseline: z.unknown().optional(),
  assertion: z.string().nullish(),
  minPassRate: MinPassRate.nullish(),
  source: CaseSource.optional(),
  /** The file that holds the case. */
  dataset: z.string().optional(),
  /** Every run, when one test ran its case several times. */
  runs: z.array(CaseRun).optional(),
  fingerprint: z.string().optional(),
  /** Every try in order, when there were several. The fields above describe the last one that recorded anything. */
  tries: z.array(Try).optional(),
  /** A hash of how the test's first failure begins. A run that failed in another way is not given this file. */
  firstFailure: z.string().optional(),
});
export type Evidence = z.infer<typeof Evidence>;

/** What `signals replay` writes. A skipped case has no runs. */
export const ReplayReport = z.object({
  format,
  kind: z.literal("signals-replay"),
  datasets: z.array(z.object({ file: z.string(), version: z.string() })),
  cases: z.array(Evidence.extend({ caseId: z.string(), runs: z.array(CaseRun) })),
  /** How many cases were left out, because only some were named. */
  leftOut: z.int().optional(),
});
export type ReplayReport = z.infer<typeof ReplayReport>;
