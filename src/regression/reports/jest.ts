/** The JSON report of Jest, which Vitest also writes. */
import { z } from "zod";
import { Evidence, type RunFailure } from "../../schemas/evidence.js";
import { checkoutRoot, withSlashes } from "./checkout.js";
import { failureFromText } from "./failure-text.js";
import {
  failedRun,
  PASSED,
  type Report,
  suiteError,
  type TestResult,
  type TestRun,
  UNFINISHED,
  withDistinctNames,
} from "./report.js";

const Test = z.object({
  ancestorTitles: z.array(z.string()).default([]),
  title: z.string(),
  status: z.enum(["passed", "failed", "skipped", "pending", "todo", "disabled", "focused"]),
  failureMessages: z.array(z.string()).nullish(),
  invocations: z.int().max(1000).optional(),
  retryReasons: z.array(z.string()).optional(),
  /** Only Vitest has it. */
  meta: z.object({ signals: Evidence.optional(), signalsRepeats: z.int().min(1).max(100_000).optional() }).optional(),
});
type Test = z.infer<typeof Test>;

const TestFile = z.object({
  name: z.string().transform(withSlashes),
  status: z.string().optional(),
  message: z.string().nullish(),
  assertionResults: z.array(Test),
});

export const JestReport = z.object({
  success: z.boolean().optional(),
  wasInterrupted: z.boolean().optional(),
  startTime: z.number().optional(),
  numTotalTestSuites: z.number().optional(),
  testResults: z.array(TestFile),
  /** Added by this package's reporter for Vitest. */
  signals: z.object({ unhandledErrors: z.array(z.string()) }).optional(),
});

const NO_MESSAGE = "The report gives no message for this failure.";

function failureFrom(message = NO_MESSAGE): RunFailure {
  // Vitest reports a timeout by the stack of a placeholder.
  return failureFromText(message.replace(/^Error: STACK_TRACE_ERROR/, "Error: Test timed out"));
}

function runsOf({ status, failureMessages, invocations = 1, retryReasons, meta }: Test): TestRun[] {
  const messages = failureMessages ?? [];
  const retries = Array.from({ length: invocations - 1 }, (_, index) => retryReasons?.[index]);
  const eachARun = (texts: (string | undefined)[]): TestRun[] => texts.map((text) => failedRun(failureFrom(text)));
  // A repeat fails with one error or more, so at least the rest passed.
  const passes = Array.from({ length: (meta?.signalsRepeats ?? 0) - messages.length }, () => PASSED);
  // Vitest keeps the messages of the failed tries on a test that passed in the end.
  if (status === "passed") return [...eachARun(retries.length ? retries : messages), ...passes.slice(1), PASSED];
  if (status !== "failed") return [];
  if (passes.length && messages.length) return [...passes, ...eachARun(messages)];
  const last = failedRun(failureFrom(messages[0]), ...messages.slice(1).map((text) => failureFrom(text)));
  return [...eachARun(retries.map((reason) => reason ?? messages[0])), last];
}

function resultsOf(file: z.infer<typeof TestFile>, suite: string): TestResult[] {
  const results: TestResult[] = file.assertionResults.map((test) => ({
    suite,
    name: [...test.ancestorTitles, test.title].filter(Boolean).join(" > "),
    runs: runsOf(test),
    evidence: test.meta?.signals,
  }));
  const hasFailedTest = file.assertionResults.some((test) => test.status === "failed");
  // Jest's message for a file repeats its tests' failures. Vitest's is only for a fault outside them.
  const isOwnMessage = file.message && file.assertionResults.some((test) => test.meta);
  if (file.status !== "failed" || (hasFailedTest && !isOwnMessage)) return results;
  const message = file.message?.replace(/^.*Test suite failed to run.*/, "") || `A hook failed in ${suite}.`;
  return [...results, suiteError(suite, failureFromText(message))];
}

function crashOf(report: z.infer<typeof JestReport>, isVitest: boolean, results: TestResult[]): string | undefined {
  const { testResults: files, numTotalTestSuites = 0, signals } = report;
  const hasFailure = results.some(({ runs }) => runs.at(-1)?.status === "failed");
  const [unhandled] = signals?.unhandledErrors ?? [];
  if (unhandled !== undefined) return `an error was thrown outside any test (${unhandled})`;
  // To Jest, pending means skipped. To Vitest it means unfinished, and it still reports success.
  const isPending = files.some((file) => file.assertionResults.some((test) => test.meta && test.status === "pending"));
  // After --bail, Vitest lists the files that it never reached as passed and empty, and Jest leaves them out.
  const lacksFiles = isVitest
    ? files.some((file) => file.status === "passed" && file.assertionResults.length === 0)
    : report.wasInterrupted !== undefined && numTotalTestSuites > files.length;
  if (isPending || report.wasInterrupted || (hasFailure && lacksFiles)) return UNFINISHED;
  return report.success === false && !hasFailure && results.length ? "the runner failed, but no test did" : undefined;
}

export function fromJest(report: z.infer<typeof JestReport>, here: string): Report {
  const files = report.testResults;
  const root = checkoutRoot(
    files.map((file) => file.name).filter((name) => /^(?:\w:)?\//.test(name)),
    here,
  );
  const results = files.flatMap((file) =>
    resultsOf(file, root && file.name.startsWith(`${root}/`) ? file.name.slice(root.length + 1) : file.name),
  );
  const isVitest = files.some((file) => file.assertionResults.some((test) => test.meta));
  return {
    results: withDistinctNames(results),
    crash: crashOf(report, isVitest, results),
    mayHideErrors: isVitest && !report.signals,
    startMs: report.startTime,
    root,
  };
}
