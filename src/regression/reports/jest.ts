/** The JSON report of Jest, which Vitest also writes. */
import { z } from "zod";
import { type CaseRun, Evidence } from "../../schemas/evidence.js";
import { checkoutRoot, withSlashes } from "./checkout.js";
import { failureFromText } from "./failure-text.js";
import { failedRun, PASSED, type Report, suiteError, type TestResult, withDistinctNames } from "./report.js";

const Test = z.object({
  ancestorTitles: z.array(z.string()).default([]),
  title: z.string(),
  status: z.enum(["passed", "failed", "skipped", "pending", "todo", "disabled", "focused"]),
  failureMessages: z.array(z.string()).nullish(),
  invocations: z.int().max(1000).optional(),
  retryReasons: z.array(z.string()).optional(),
  /** Only Vitest has it. */
  meta: z.object({ signals: Evidence.optional() }).optional(),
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
  testResults: z.array(TestFile),
});

const NO_MESSAGE = "The report gives no message for this failure.";

function runFrom(message = NO_MESSAGE): CaseRun {
  // Vitest reports a timeout by the stack of a placeholder.
  return failedRun(failureFromText(message.replace(/^Error: STACK_TRACE_ERROR/, "Error: Test timed out")));
}

function runsOf({ status, failureMessages, invocations = 1, retryReasons }: Test): CaseRun[] {
  const messages = failureMessages ?? [];
  const retries = Array.from({ length: invocations - 1 }, (_, index) => retryReasons?.[index]);
  if (status === "failed") return [...retries.map((reason) => runFrom(reason ?? messages[0])), runFrom(messages[0])];
  // Vitest keeps the messages of the failed tries on a test that passed in the end.
  return status === "passed" ? [...(retries.length ? retries : messages).map((text) => runFrom(text)), PASSED] : [];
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

export function fromJest(report: z.infer<typeof JestReport>, here: string): Report {
  const files = report.testResults;
  const root = checkoutRoot(
    files.map((file) => file.name).filter((name) => /^(?:\w:)?\//.test(name)),
    here,
  );
  const results = files.flatMap((file) =>
    resultsOf(file, root && file.name.startsWith(`${root}/`) ? file.name.slice(root.length + 1) : file.name),
  );
  // To Jest, pending means skipped. To Vitest it means unfinished, and it still reports success.
  const isUnfinished = files.some((file) =>
    file.assertionResults.some((test) => test.meta && test.status === "pending"),
  );
  const hasFailure = results.some(({ runs }) => runs.at(-1)?.status === "failed");
  let crash: string | undefined;
  if (isUnfinished || report.wasInterrupted) crash = "the runner stopped before every test had finished";
  else if (report.success === false && !hasFailure && results.length) crash = "the runner failed, but no test did";
  return { results: withDistinctNames(results), crash, root };
}
