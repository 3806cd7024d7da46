/** JUnit XML, as pytest, Surefire and others write it. The counts in its headers are not trusted. */
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { z } from "zod";
import { InputError, messageOf } from "../../schemas/errors.js";
import { CASE_ID_PROPERTY, type CaseRun } from "../../schemas/evidence.js";
import { checked } from "../files.js";
import { failureFromText } from "./failure-text.js";
import { failedRun, PASSED, type Report, suiteError, type TestResult, withDistinctNames } from "./report.js";

const text = z.string().default("");
/** The parser gives an element with no attributes as its text. */
const elements = <Shape extends z.ZodType>(shape: Shape) =>
  z.array(z.preprocess((value) => (typeof value === "string" ? { "#text": value } : value), shape)).default([]);

const Fault = z.object({ "@message": text, "@type": text, "#text": text, stackTrace: z.array(z.string()).default([]) });
type Fault = z.infer<typeof Fault>;
const faults = elements(Fault);

const TestCase = z.object({
  "@classname": text,
  "@name": text,
  failure: faults,
  error: faults,
  flakyFailure: faults,
  flakyError: faults,
  rerunFailure: faults,
  rerunError: faults,
  skipped: elements(z.object({ "@type": text })),
  properties: elements(z.object({ property: elements(z.object({ "@name": text, "@value": text })) })),
});
type TestCase = z.infer<typeof TestCase>;

interface Suite {
  "@name": string;
  testcase: TestCase[];
  error: Fault[];
  testsuite: Suite[];
  testsuites: Suite[];
}
const Suite: z.ZodType<Suite> = z.lazy(() =>
  z.object({
    "@name": text,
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

const PYTEST_PHASE = /^failed on (setup|teardown) with "(.*)"$/s;
/** These are the same for every condition, so the line of source says more. */
const BARE_ASSERTION = /^(?:AssertionError: )?assert (?:not )?(?:False|True|None)(?:$|\n)/;
const GO_PROGRESS = /^(?:=== (?:RUN|PAUSE|CONT|NAME) .*\n)+/;
const COLLECTION_FAILURE = "collection failure";

function runFrom(fault: Fault): CaseRun {
  const body = (fault["#text"] || fault.stackTrace.join("\n")).replace(GO_PROGRESS, "");
  const [, phase, inPhase] = PYTEST_PHASE.exec(fault["@message"]) ?? [];
  const raised = fault["@message"] === COLLECTION_FAILURE && [...body.matchAll(/^E {3}(\S.*)/gm)].at(-1)?.[1];
  const source = BARE_ASSERTION.test(fault["@message"]) && [...body.matchAll(/^> +(assert .*)/gm)].at(-1)?.[1];
  // Go's reporters give every failure this one word.
  const message = raised || source || inPhase || fault["@message"].replace(/^Failed$/, "");
  const failure = failureFromText(message || body || "The report gives no message.", fault["@type"]);
  return failedRun({ ...failure, assertion: phase ?? failure.assertion, detail: (message && body) || failure.detail });
}

function resultOf(test: TestCase, suiteName: string): TestResult {
  // Node's runner reports the failure of a test that is still to do, and does not count it.
  const isToDo = test.skipped.some((skip) => skip["@type"] === "todo");
  const [fault] = isToDo ? [] : [...test.failure, ...test.error];
  const last = fault && runFrom(fault);
  const suite = test["@classname"] || suiteName;
  if (last?.failure && fault?.["@message"] === COLLECTION_FAILURE) return suiteError(test["@name"], last.failure);
  // Vitest and Surefire report a fault outside any test under the suite's own name, or under none.
  const isOutside = !test["@name"] || (test["@name"] === suite && suite === suiteName);
  if (last?.failure && isOutside) return suiteError(suite, last.failure);
  const retries = [...test.flakyFailure, ...test.flakyError, ...test.rerunFailure, ...test.rerunError].map(runFrom);
  const properties = test.properties.flatMap(({ property }) => property);
  return {
    suite,
    name: test["@name"],
    runs: !last && test.skipped.length ? [] : [...retries, last ?? PASSED],
    caseId: properties.find((property) => property["@name"] === CASE_ID_PROPERTY)?.["@value"],
  };
}

const RERUN = failedRun(failureFromText("This try failed and was rerun. The report gives no message for it."));

/** pytest's names are unique. It repeats one for a teardown error, and as an empty element for each failed try. */
function mergeRepeats(results: TestResult[]): TestResult[] {
  const merged = new Map<string, TestResult>();
  for (const result of results) {
    const key = `${result.suite}|${result.name}`;
    const earlier = merged.get(key);
    if (!earlier) merged.set(key, result);
    else if (earlier.runs.at(-1)?.status !== "failed") {
      const [last] = result.runs;
      const tries = earlier.runs.map(() => (last?.failure ? last : RERUN));
      merged.set(key, { ...result, runs: last ? [...tries, last] : [] });
    }
  }
  return [...merged.values()];
}

function resultsOf(suite: Suite): TestResult[] {
  const name = suite["@name"];
  const own = suite.testcase.map((test) => resultOf(test, name));
  const errors = suite.error.map(runFrom).flatMap(({ failure }) => (failure ? suiteError(name, failure) : []));
  const nested = [...suite.testsuites, ...suite.testsuite].flatMap(resultsOf);
  return [...(name === "pytest" ? mergeRepeats(own) : own), ...errors, ...nested];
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
  return { results: withDistinctNames(resultsOf(document)) };
}
