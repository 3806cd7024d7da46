import type { CaseRun, Evidence, RunFailure } from "../../schemas/evidence.js";

export interface TestRun extends CaseRun {
  /** What else failed in the same run, such as a soft assertion or a teardown. */
  further?: RunFailure[] | undefined;
  /** Evidence that the report ties to this very run. */
  evidence?: Evidence | undefined;
}

export interface TestResult {
  suite: string;
  name: string;
  /** In order. A skipped test has none, and a retried one has several. */
  runs: TestRun[];
  /** Evidence, or the id of some, that the report itself carries. */
  evidence?: Evidence | undefined;
  caseId?: string | undefined;
  /** Whether it made the runner fail. By default it did if its last run failed. */
  failsRunner?: boolean;
  /** It stands for a suite that failed outside any test. */
  isSuiteError?: boolean;
}

/** What one report says about one run. */
export interface Report {
  results: TestResult[];
  /** The sign that the runner did not finish. */
  crash?: string | undefined;
  /** A runner that stopped at a failure would have written the same report, without the later tests. */
  mayBeCutShort?: boolean;
  /** The runner also fails for an error outside its tests, and leaves that out of the report. */
  mayHideErrors?: boolean;
  startMs?: number | undefined;
  /** The folder of the checkout that the tests ran in, where the report shows it. */
  root?: string | undefined;
}

export const UNFINISHED = "the runner stopped before every test had finished";

export const PASSED: CaseRun = { status: "passed" };

export const failedRun = (failure: RunFailure, ...further: RunFailure[]): TestRun => ({
  status: "failed",
  failure,
  further,
});

export const failuresIn = ({ failure, further = [] }: TestRun): RunFailure[] => (failure ? [failure, ...further] : []);

export const failsRunner = ({ runs, failsRunner }: TestResult): boolean =>
  failsRunner ?? runs.slice(-1).some(({ status }) => status !== "passed");

export function suiteError(suite: string, failure: RunFailure): TestResult {
  const runs = [failedRun({ ...failure, assertion: "suite" })];
  return { suite, name: "(outside any test)", runs, isSuiteError: true };
}

/** Two tests with one name are two cases. Taken as two runs of one, a pass and a failure would look flaky. */
export function withDistinctNames(results: TestResult[]): TestResult[] {
  const counts = new Map<string, number>();
  return results.map((result) => {
    const key = `${result.suite}|${result.name}`;
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    return count === 1 ? result : { ...result, name: `${result.name} (${count})` };
  });
}
