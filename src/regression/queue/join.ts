/** Gathers each case's runs from all reports, and finds its evidence. */
import { caseId } from "../../schemas/case-id.js";
import type { CaseRun, Evidence } from "../../schemas/evidence.js";
import { idOf } from "../evidence.js";
import type { Report, TestResult } from "../reports/report.js";

export interface JoinedRun extends CaseRun {
  /** That of a failure, where there is any: a pass shows none. */
  evidence: Evidence | undefined;
  root: string | undefined;
}

export interface JoinedCase {
  id: string;
  suite: string;
  name: string;
  runs: JoinedRun[];
  isSuiteError: boolean;
  minPassRate?: number | undefined;
}

/** Runners join the titles of nested blocks with " > " or with a space. */
const keyOf = ({ suite, name }: { suite: string; name: string }): string => `${suite}|${name.replaceAll(" > ", " ")}`;

/** The runs that a test's evidence lists stand for the test's last try, if the two agree on how it ended. */
function runsOf({ runs }: TestResult, evidence: Evidence | undefined): CaseRun[] {
  const last = runs.at(-1);
  if (!last || !evidence?.runs?.length || evidence.status !== last.status) return runs;
  return [...runs.slice(0, -1), ...evidence.runs];
}

/** `files` is oldest first, so that a test whose input changed is joined with its current evidence. */
export function joinCases(reports: Report[], files: Evidence[]): JoinedCase[] {
  const idByTest = new Map<string, string>();
  const latest = new Map<string, Evidence>();
  for (const evidence of files) {
    const id = idOf(evidence);
    idByTest.set(keyOf(evidence.test ?? evidence), id);
    latest.set(id, evidence).set(`${id} ${evidence.status}`, evidence);
  }
  const cases = new Map<string, JoinedCase>();
  for (const { results, root } of reports) {
    for (const result of results) {
      const carried = result.evidence;
      const known = carried ? idOf(carried) : (result.caseId ?? idByTest.get(keyOf(result)));
      const id = known ?? caseId(result.suite, result.name, null);
      const evidence = carried ?? latest.get(`${id} ${result.runs.at(-1)?.status}`) ?? latest.get(id);
      // A test that passed on a retry has the evidence of its failure in another file.
      const isRetried = evidence?.status === "passed" && !evidence.dataset;
      const ofFailure = (isRetried && latest.get(`${id} failed`)) || evidence;
      const { suite, name } = evidence ?? result;
      const joined = cases.get(id) ?? { id, suite, name, runs: [], isSuiteError: result.isSuiteError ?? false };
      joined.minPassRate = evidence?.minPassRate ?? joined.minPassRate;
      for (const run of runsOf(result, evidence)) joined.runs.push({ ...run, root, evidence: ofFailure });
      cases.set(id, joined);
    }
  }
  return [...cases.values()];
}
