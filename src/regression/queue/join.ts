/**
 * Gathers each case's runs from all reports, and gives each run its own evidence.
 *
 * What a case is (its input, its expected value) holds for all of its runs. What the agent said belongs to one run. A
 * report that carries evidence says which. A file does not, so it goes to the latest run that can have written it.
 */
import { caseId } from "../../schemas/case-id.js";
import type { Evidence, RunFailure, Try } from "../../schemas/evidence.js";
import { type EvidenceFile, idOf } from "../evidence.js";
import { passCountOf, passesEnough } from "../pass-rate.js";
import { startHash } from "../reports/failure-text.js";
import type { ReportFile } from "../reports/read.js";
import { failedRun, failuresIn, PASSED, type TestResult, type TestRun } from "../reports/report.js";

export interface JoinedRun extends Omit<TestRun, "evidence"> {
  /** The test's own name for its check. */
  assertion?: string | null | undefined;
  root: string | undefined;
}

export interface JoinedCase {
  id: string;
  suite: string;
  name: string;
  /** Oldest first. */
  runs: JoinedRun[];
  /** Its output is that of some run, so take outputs from `runs`. */
  evidence: Evidence | undefined;
  isSuiteError: boolean;
}

/** A case in one report. */
interface Appearance {
  result: TestResult;
  report: ReportFile;
}

/** Runners join the titles of nested blocks with " > " or with a space. */
export const keyOf = ({ suite, name }: { suite: string; name: string }): string =>
  `${suite}|${name.replaceAll(" > ", " ")}`;

/** It came before or after the test's body, so it has nothing to do with the test's check. */
export const isOutsideBody = ({ assertion }: RunFailure): boolean => assertion === "setup" || assertion === "teardown";

/** A file with no status was not written by a run that ended, and may have been made before the tests began. */
function canHaveWritten(run: TestRun, { startMs = 0 }: ReportFile, { evidence, writtenMs }: EvidenceFile): boolean {
  const { status, firstFailure } = evidence;
  if (run.evidence || run.failure?.assertion === "setup") return false;
  if (run.failure && firstFailure && firstFailure !== startHash(run.failure.message)) return false;
  if (!status) return run.status !== "passed";
  // A fault in the teardown fails a run whose body passed.
  const ended = run.status === "passed" || run.failure?.assertion === "teardown" ? "passed" : "failed";
  return status === ended && writtenMs >= startMs;
}

/** Copies of the results, in which each run holds the evidence that is its own. */
function withOwnEvidence(appearances: Appearance[], files: EvidenceFile[]): TestRun[][] {
  const runs = appearances.map(({ result }) =>
    result.runs.map((run, index) => ({
      ...run,
      evidence: "evidence" in run || index < result.runs.length - 1 ? run.evidence : result.evidence,
    })),
  );
  if (appearances.some(({ result }) => result.evidence)) return runs;
  const placed = appearances.flatMap(({ report }, index) => runs[index]?.map((run) => ({ run, report })) ?? []);
  for (const file of files.toReversed()) {
    const writer = placed.findLast(({ run, report }) => canHaveWritten(run, report, file));
    if (writer) writer.run.evidence = file.evidence;
  }
  return runs;
}

type Recorded = TestRun & { recorded?: Omit<Try, "failures"> | undefined };

/** Vitest reports retries and repeats as one list of failures. The evidence says which try had which. */
function splitIntoTries(runs: TestRun[]): Recorded[] {
  const last = runs.at(-1);
  const tries = last?.evidence?.tries;
  const failures = runs.flatMap(failuresIn);
  if (!tries || tries.reduce((sum, one) => sum + one.failures, 0) > failures.length) {
    return runs.map((run) => ({ ...run, recorded: run.evidence }));
  }
  const runOf = ([first, ...further]: RunFailure[]): TestRun => (first ? failedRun(first, ...further) : PASSED);
  const split: Recorded[] = tries.map((one) => ({ ...runOf(failures.splice(0, one.failures)), recorded: one }));
  if (failures.length) split.push(runOf(failures));
  return last?.status === "passed" && split.at(-1)?.status !== "passed" ? [...split, PASSED] : split;
}

/** A try that ran its case several times stands for those runs, unless it failed although they were good enough. */
function runsIn({ recorded, evidence: _, ...run }: Recorded, minPassRate?: number | null): Omit<JoinedRun, "root">[] {
  const { runs = [], output, fingerprint, assertion } = recorded ?? {};
  if (runs.length && (run.status === "passed" || !passesEnough({ ...passCountOf(runs), minPassRate }))) {
    const lastFailed = runs.findLast(({ status }) => status !== "passed");
    return runs.map((one) => ({ ...one, assertion, further: one === lastFailed ? run.further : undefined }));
  }
  return [run.output === undefined ? { ...run, output, fingerprint, assertion } : { ...run, assertion }];
}

/**
 * One report may put a case to several tests, as with two models. Those are not runs of one another, so a test that
 * passes must not make one that always fails look flaky. The case is as bad as its worst test.
 */
function ofWorstTest(appearances: Appearance[], runs: JoinedRun[][]): JoinedRun[] {
  const claims = appearances.filter(({ result }) => result.evidence).map(({ report }) => report);
  if (new Set(claims).size === claims.length) return runs.flat();
  const byTest = new Map<string, JoinedRun[]>();
  for (const [index, { result }] of appearances.entries())
    for (const run of runs[index] ?? []) addTo(byTest, keyOf(result), run);
  const rateOf = (own: JoinedRun[]): number => passCountOf(own).passes / own.length;
  const [worst = []] = [...byTest.values()].sort((a, b) => rateOf(a) - rateOf(b));
  return rateOf(worst) > 0 ? worst : runs.flat().filter(({ status }) => status !== "passed");
}

function joined(id: string, appearances: Appearance[], files: EvidenceFile[], first: TestResult): JoinedCase {
  const evidence = appearances.findLast(({ result }) => result.evidence)?.result.evidence ?? files.at(-1)?.evidence;
  const own = withOwnEvidence(appearances, files).map((tries, index) =>
    splitIntoTries(tries)
      .flatMap((run) => runsIn(run, evidence?.minPassRate))
      .map((run) => ({ ...run, root: appearances[index]?.report.root })),
  );
  const runs = ofWorstTest(appearances, own);
  const { suite, name } = evidence ?? first;
  return { id, suite, name, runs, evidence, isSuiteError: first.isSuiteError ?? false };
}

function addTo<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** `files` is oldest first, so that a test whose input changed is joined with its current evidence. */
export function joinCases(reports: ReportFile[], files: EvidenceFile[]): JoinedCase[] {
  const idByTest = new Map<string, string>();
  const filesById = new Map<string, EvidenceFile[]>();
  for (const file of files) {
    const id = idOf(file.evidence);
    idByTest.set(keyOf(file.evidence.test ?? file.evidence), id);
    addTo(filesById, id, file);
  }
  const appearances = reports
    .toSorted((a, b) => (a.startMs ?? a.writtenMs) - (b.startMs ?? b.writtenMs))
    .flatMap((report) =>
      report.results.map((result) => ({ result, report, id: result.evidence ? idOf(result.evidence) : result.caseId })),
    );
  // A run that failed before it recorded anything is still a run of the case that the other runs name.
  for (const { result, id } of appearances) if (id) idByTest.set(keyOf(result), id);
  const byId = new Map<string, Appearance[]>();
  for (const { id, ...one } of appearances) {
    addTo(byId, id ?? idByTest.get(keyOf(one.result)) ?? caseId(one.result.suite, one.result.name, null), one);
  }
  return [...byId].flatMap(([id, own]) => (own[0] ? joined(id, own, filesById.get(id) ?? [], own[0].result) : []));
}
