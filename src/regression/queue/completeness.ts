/** Whether each report can be taken for a whole run of the tests. No I/O. */
import type { Redactor } from "../../collector/redaction/redactor.js";
import { sha256 } from "../../schemas/case-id.js";
import type { Queue, QueueRun } from "../../schemas/queue.js";
import { counted } from "../../text/figures.js";
import { problemOf } from "../reports/read.js";
import { failsRunner, type Report } from "../reports/report.js";
import { keyOf } from "./join.js";

export interface RunOptions {
  /** Undefined for one that could not be read. */
  reports: { file: string; report: Report | undefined }[];
  /** One for each report, one for all, or none. */
  exitCodes: number[];
  previous: Queue | undefined;
  redactor: Redactor;
}

const HIDES_ERRORS =
  "Vitest leaves unhandled errors out of its own reports, and a failed test hides their exit code. Run it with --reporter=llm-signals/vitest-reporter.";
const MAY_BE_CUT =
  "It ends at a failure, and does not say whether the runner stopped there. Do not run CI with -x or the like.";

const hashOf = (test: { suite: string; name: string }): string => sha256(keyOf(test)).slice(0, 12);

/**
 * The tests that came after these in the previous run and are in no report now. One that was removed from before the
 * end is not among them. A queue of 0.1.0 kept no order, so there the order of names stands in.
 */
function lostTail(order: string[], present: Set<string>, previous: Queue | undefined): string[] {
  const wereTests = previous?.cases.filter(({ failure }) => failure?.assertion !== "suite") ?? [];
  const orders =
    previous?.signatureVersion === 1 ? [wereTests.map(hashOf)] : previous?.runs.map((run) => run.order ?? []);
  const own = new Set(order);
  const tails = orders?.flatMap((earlier) => {
    const reached = earlier.findLastIndex((test) => own.has(test));
    return earlier.slice(reached + 1).filter((test) => !present.has(test));
  });
  return [...new Set(tails)];
}

export function runsOf({ reports, exitCodes, previous, redactor }: RunOptions): QueueRun[] {
  const readable = reports.flatMap(({ report }) => report ?? []);
  const testsOf = ({ results }: Report): string[] => results.filter((one) => !one.isSuiteError).map(hashOf);
  const present = new Set(readable.some((report) => report.mayBeCutShort) ? readable.flatMap(testsOf) : []);
  return reports.map(({ file, report }, index): QueueRun => {
    if (!report) return { report: file, cases: 0, problem: "its report is missing or unreadable" };
    const isShared = exitCodes.length <= 1;
    const exitCode = exitCodes[isShared ? 0 : index];
    const problem = problemOf(report, exitCode, isShared ? readable : [report]);
    const ran = report.results.filter(({ runs }) => runs.length > 0);
    const run = { report: file, cases: ran.length, problem: problem && redactor.text(problem) };
    if (report.mayHideErrors && exitCode && !problem) return { ...run, caveat: HIDES_ERRORS };
    if (!report.mayBeCutShort) return run;
    const order = testsOf(report);
    if (!report.results.slice(-1).some(failsRunner)) return { ...run, order };
    const lost = lostTail(order, present, previous);
    if (lost.length === 0) return { ...run, order, caveat: previous ? undefined : MAY_BE_CUT };
    const stopped = `the runner stopped at a failure, before ${counted(lost.length, "test")} of the previous queue. If those were removed on purpose, build without --previous`;
    // The next run must be held to the same tests.
    return { ...run, order: [...order, ...lost], problem: run.problem ?? stopped };
  });
}
