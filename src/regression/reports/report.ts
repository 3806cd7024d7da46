import type { CaseRun, Evidence, RunFailure } from "../../schemas/evidence.js";

export interface TestResult {
  suite: string;
  name: string;
  /** In order. A skipped test has none, and a retried one has several. */
  runs: CaseRun[];
  /** Evidence, or the id of some, that the report itself carries. */
  evidence?: Evidence | undefined;
  caseId?: string | undefined;
  /** It stands for a suite that failed outside any test. */
  isSuiteError?: boolean;
}

/** What one report says about one run. */
export interface Report {
  results: TestResult[];
  /** The sign that the runner did not finish. */
  crash?: string | undefined;
  /** The folder of the checkout that the tests ran in, where the report shows it. */
  root?: string | undefined;
}

export const PASSED: CaseRun = { status: "passed" };

export const failedRun = (failure: RunFailure): CaseRun => ({ status: "failed", failure });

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
