/** JUnit XML, as pytest, Surefire and others write it. The counts in its headers are not trusted. */
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { z } from "zod";
import { InputError, messageOf } from "../../schemas/errors.js";
import { CASE_ID_PROPERTY, EVIDENCE_PROPERTY, Evidence, type RunFailure } from "../../schemas/evidence.js";
import { checked, parseJson } from "../files.js";
import { failureFromText } from "./failure-text.js";
import {
  failedRun,
  failsRunner,
  failuresIn,
  PASSED,
  type Report,
  suiteError,
  type TestResult,
  type TestRun,
  UNFINISHED,
  withDistinctNames,
} from "./report.js";

const text = z.string().default("");
/** The parser gives an element with no attributes as its text. */
const elements = <Shape extends z.ZodType>(shape: Shape) =>
  z.array(z.preprocess((value) => (typeof value === "string" ? { "#text": value } : value), shape)).default([]);

const Fault = z.object({ "@message": text, "@type": text, "#text": text, stackTrace: z.array(z.string()).default([]) });
type Fault = z.infer<typeof Fault>;
const faults = elements(Fault);

const properties = elements(z.object({ property: elements(z.object({ "@name": text, "@value": text })) }));
type Properties = z.infer<typeof properties>;

/** Written by the plugin for pytest: how many tests were collected and never ran, and why a try was rerun. */
const NOT_RUN_PROPERTY = "signals.notRun";
const FAILURE_PROPERTY = "signals.failure";

const propertyIn = (lists: Properties, name: string): string | undefined =>
  lists.flatMap(({ property }) => property).findLast((property) => property["@name"] === name)?.["@value"];

const TestCase = z.object({
  "@classname": text,
  "@name": text,
  "@time": text,
  failure: faults,
  error: faults,
  flakyFailure: faults,
  flakyError: faults,
  rerunFailure: faults,
  rerunError: faults,
  skipped: elements(z.object({ "@type": text })),
  properties,
});
type TestCase = z.infer<typeof TestCase>;

interface Suite {
  "@name": string;
  "@timestamp": string;
  properties: Properties;
  testcase: TestCase[];
  error: Fault[];
  testsuite: Suite[];
  testsuites: Suite[];
}
const Suite: z.ZodType<Suite> = z.lazy(() =>
  z.object({
    "@name": text,
    "@timestamp": text,
    properties,
    testcase: elements(TestCase),
    error: faults,
    testsuite: elements(Suite),
    testsuites: elements(Suite),
  }),
);

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  parseTagValue: false,
  // Without it, a character reference such as the &#10; in pytest's messages stays as written.
  htmlEntities: true,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

/** pytest cuts a long message short, and its closing quote with it. */
const PYTEST_PHASE = /^failed on (setup|teardown) with "(.*?)"?$/s;
/** These are the same for every condition, so the line of source says more. */
const BARE_ASSERTION = /^(?:AssertionError: )?assert (?:not )?(?:False|True|None)(?:$|\n)/;
const COMPARISON = /^(?:AssertionError: )?assert .* (?:[=!<>]=|[<>]|is) /;
const QUOTED = /"[^"]*"|'[^']*'/g;
const GO_PROGRESS = /^(?:=== (?:RUN|PAUSE|CONT|NAME) .*\n)+/;
const COLLECTION_FAILURE = "collection failure";

/** pytest prints only the values of a comparison, and nothing of a bare condition. Long texts are a case's data. */
function checkOf(message: string, source: string | undefined): string | undefined {
  if (BARE_ASSERTION.test(message)) return source;
  return COMPARISON.test(message)
    ? source?.replace(QUOTED, (quoted) => (/\s/.test(quoted) ? '"…"' : quoted))
    : undefined;
}

function failureFrom(fault: Fault): RunFailure {
  const said = fault["@message"];
  const body = (fault["#text"] || fault.stackTrace.join("\n")).replace(GO_PROGRESS, "");
  const [, phase, inPhase] = PYTEST_PHASE.exec(said) ?? [];
  const raised = said === COLLECTION_FAILURE && [...body.matchAll(/^E {3}(\S.*)/gm)].at(-1)?.[1];
  const source = [...body.matchAll(/^> +(assert .*)/gm)].at(-1)?.[1];
  // Go's reporters give every failure this one word.
  const message = raised || (BARE_ASSERTION.test(said) && source) || inPhase || said.replace(/^Failed$/, "");
  const failure = failureFromText(message || body || "The report gives no message.", fault["@type"]);
  return {
    ...failure,
    assertion: phase ?? failure.assertion,
    detail: (message && body) || failure.detail,
    check: failure.check ?? checkOf(said, source),
  };
}

function jsonProperty<Schema extends z.ZodType>(
  test: TestCase,
  name: string,
  schema: Schema,
): z.output<Schema> | undefined {
  const value = propertyIn(test.properties, name);
  const place = `The property ${name} of ${test["@name"]}`;
  return value === undefined ? undefined : checked(schema, parseJson(value, place), place);
}

function resultOf(test: TestCase, suiteName: string): TestResult {
  // Node's runner reports the failure of a test that is still to do, and does not count it.
  const isToDo = test.skipped.some((skip) => skip["@type"] === "todo");
  const faults = isToDo ? [] : [...test.failure, ...test.error];
  const [first, ...further] = faults.map(failureFrom);
  const suite = test["@classname"] || suiteName;
  if (first && faults[0]?.["@message"] === COLLECTION_FAILURE) return suiteError(test["@name"], first);
  // Vitest and Surefire report a fault outside any test under the suite's own name, or under none.
  const isOutside = !test["@name"] || (test["@name"] === suite && suite === suiteName);
  if (first && isOutside) return suiteError(suite, first);
  const retries = [...test.flakyFailure, ...test.flakyError, ...test.rerunFailure, ...test.rerunError];
  const evidence = jsonProperty(test, EVIDENCE_PROPERTY, Evidence);
  const last = { ...(first ? failedRun(first, ...further) : PASSED), evidence };
  return {
    suite,
    name: test["@name"],
    runs: !first && test.skipped.length ? [] : [...retries.map((fault) => failedRun(failureFrom(fault))), last],
    evidence,
    caseId: propertyIn(test.properties, CASE_ID_PROPERTY),
  };
}

const RERUN = failureFromText("This try failed and was rerun. The report gives no message for it.");

/** pytest's names are unique. It repeats one for a teardown error, and as an element with no fault for each failed try. */
function pytestResults(tests: TestCase[]): TestResult[] {
  const byName = new Map<string, TestCase[]>();
  for (const test of tests) {
    const key = `${test["@classname"]}|${test["@name"]}`;
    byName.set(key, [...(byName.get(key) ?? []), test]);
  }
  return [...byName.values()].flatMap((repeats) => {
    const results = repeats.map((test) => resultOf(test, "pytest"));
    const place = results.findIndex(failsRunner);
    const final = results.at(place);
    const last = final?.runs.at(-1);
    if (!final || !last) return final ?? [];
    const reruns = repeats.slice(0, place).map((test, index): TestRun => {
      const fault = jsonProperty(test, FAILURE_PROPERTY, Fault);
      return { ...failedRun(fault ? failureFrom(fault) : (last.failure ?? RERUN)), evidence: results[index]?.evidence };
    });
    const further = results.slice(place).flatMap(({ runs }) => runs.flatMap(failuresIn));
    const evidence = results.findLast((result) => result.evidence)?.evidence;
    return { ...final, evidence, runs: [...reruns, { ...last, further: further.slice(1) }] };
  });
}

const suitesIn = (suite: Suite): Suite[] => [suite, ...[...suite.testsuites, ...suite.testsuite].flatMap(suitesIn)];

function resultsOf({ "@name": name, testcase, error }: Suite): TestResult[] {
  const own = name === "pytest" ? pytestResults(testcase) : testcase.map((test) => resultOf(test, name));
  return [...own, ...error.map((fault) => suiteError(name, failureFrom(fault)))];
}

/** After --bail, Vitest lists a test that it never reached as passed in no time at all, and such a file as empty. */
function hasBailed(suites: Suite[]): boolean {
  const isUntouched = (test: TestCase): boolean =>
    test["@time"] === "0" && test.skipped.length + test.failure.length + test.error.length === 0;
  const files = suites.filter((suite) => suite["@timestamp"]);
  return files.some(({ testcase }) => testcase.length === 0 || testcase.some(isUntouched));
}

/** Whether the runner reached the end, as far as the report shows. */
function endingOf(suites: Suite[], results: TestResult[]): Omit<Report, "results"> {
  if (suites.some((suite) => suite["@name"] === "vitest tests")) {
    return { crash: results.some(failsRunner) && hasBailed(suites) ? UNFINISHED : undefined, mayHideErrors: true };
  }
  const notRun = propertyIn(
    suites.flatMap((suite) => suite.properties),
    NOT_RUN_PROPERTY,
  );
  if (notRun !== undefined) return { crash: notRun === "0" ? undefined : `${UNFINISHED}: ${notRun} did not run` };
  return { mayBeCutShort: true };
}

function parseXml(xml: string, file: string): unknown {
  const validity = XMLValidator.validate(xml);
  if (validity !== true) {
    throw new InputError(`${file} is cut short or is not XML (line ${validity.err.line}: ${validity.err.msg}).`);
  }
  try {
    return parser.parse(xml);
  } catch (error) {
    throw new InputError(`${file} cannot be read as XML: ${messageOf(error)}`);
  }
}

export function fromJunit(xml: string, file: string): Report {
  const document = checked(Suite, parseXml(xml, file), file);
  if (document.testsuite.length + document.testsuites.length === 0) {
    throw new InputError(`${file} is not a JUnit report: its root is neither <testsuites> nor <testsuite>.`);
  }
  const suites = suitesIn(document);
  const results = withDistinctNames(suites.flatMap(resultsOf));
  // Other runners give no time zone, or the time at which they wrote the report.
  const started = suites.find((suite) => suite["@name"] === "pytest")?.["@timestamp"] ?? "";
  const startMs = /(?:Z|[+-]\d\d:\d\d)$/.test(started) ? Date.parse(started) : undefined;
  return { results, startMs, ...endingOf(suites, results) };
}
