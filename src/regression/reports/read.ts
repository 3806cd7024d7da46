import { statSync } from "node:fs";
import { basename } from "node:path";
import { sha256 } from "../../schemas/case-id.js";
import { InputError } from "../../schemas/errors.js";
import { ReplayReport } from "../../schemas/evidence.js";
import { counted } from "../../text/figures.js";
import { checked, filesAt, parseJson, readWhole } from "../files.js";
import { fromJest, JestReport } from "./jest.js";
import { fromJunit } from "./junit.js";
import { fromPromptfoo, PromptfooReport } from "./promptfoo.js";
import { failsRunner, type Report, withDistinctNames } from "./report.js";

function fromReplay({ cases, leftOut }: ReplayReport): Report {
  return {
    results: cases.map(({ runs, ...evidence }) => {
      const { suite, name, status } = evidence;
      return { suite, name, runs, evidence, failsRunner: status && status === "failed" };
    }),
    crash: leftOut ? `--case left out ${counted(leftOut, "case")}` : undefined,
  };
}

/** Each JSON format, by a key that only it has at the top. */
const JSON_FORMATS: Record<string, (json: unknown, file: string, root: string) => Report> = {
  datasets: (json, file) => fromReplay(checked(ReplayReport, json, file)),
  testResults: (json, file, root) => fromJest(checked(JestReport, json, file), root),
  results: (json, file) => fromPromptfoo(checked(PromptfooReport, json, file)),
};

function parseReport(text: string, file: string, root: string): Report {
  if (!text) throw new InputError(`${file} is empty.`);
  if (text.startsWith("<")) return fromJunit(text, file);
  const json = parseJson(text, file);
  const [, read] = Object.entries(JSON_FORMATS).find(([key]) => Object.hasOwn(Object(json), key)) ?? [];
  if (read) return read(json, file, root);
  throw new InputError(`${file} is not a report of Vitest, Jest, promptfoo or \`signals replay\`, nor JUnit XML.`);
}

export interface ReportFile extends Report {
  /** Of its text, which differs from run to run. */
  hash: string;
  writtenMs: number;
}

function readFile(file: string, root: string): ReportFile {
  const text = readWhole(file).trim();
  return { ...parseReport(text, file, root), hash: sha256(text), writtenMs: statSync(file).mtimeMs };
}

/** A folder of JUnit files is one run. `root` is the folder that test files are named from. */
export function readReport(path: string, root: string): ReportFile {
  const files = filesAt(path, ".xml");
  if (files[0] === path) return readFile(path, root);
  // Maven and Gradle write one of these for each class, beside summaries in other formats.
  const ofClasses = files.filter((file) => basename(file).startsWith("TEST-"));
  const parts = (ofClasses.length ? ofClasses : files).map((file) => readFile(file, root));
  return {
    results: withDistinctNames(parts.flatMap(({ results }) => results)),
    crash: parts.find(({ crash }) => crash)?.crash,
    mayBeCutShort: parts.some(({ mayBeCutShort }) => mayBeCutShort),
    hash: sha256(parts.map(({ hash }) => hash).join()),
    writtenMs: parts.reduce((latest, { writtenMs }) => Math.max(latest, writtenMs), 0),
  };
}

/** Test runners exit with 1 for a failed test, and promptfoo with 100. */
const FAILED_TEST_CODES = [1, 100];

/**
 * Why the run must not be taken at its word. A report can be all green after its runner has failed. `sharing` are all
 * the reports that the exit code stands for.
 */
export function problemOf(report: Report, exitCode = 0, sharing: Report[] = [report]): string | undefined {
  const { results, crash } = report;
  if (crash) return crash;
  if (!results.some(({ runs, isSuiteError }) => runs.length && !isSuiteError)) return "it ran no case";
  if (exitCode === 0) return undefined;
  if (!FAILED_TEST_CODES.includes(exitCode)) return `the runner ended with exit code ${exitCode}`;
  const isExplained = sharing.some((one) => one.results.some(failsRunner));
  return isExplained ? undefined : `the runner ended with exit code ${exitCode}, but no test failed`;
}
