/** The two fixtures are what Jest 30 and promptfoo 0.120 wrote for small suites. */
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { createProject, vitestReport } from "../../../test/regression/project.js";
import { failureSignature } from "../../text/signature.js";
import { problemOf, readReport } from "./read.js";
import type { Report } from "./report.js";

const fixture = (name: string) => readReport(fileURLToPath(new URL(`fixtures/${name}`, import.meta.url)), "/elsewhere");

function read(content: unknown) {
  const project = createProject({ report: content });
  return readReport(project.path("report"), project.folder);
}

/** Each test with its runs: "+" for a pass, and the error class for a failure. */
const outline = ({ results }: Report) =>
  results.map(
    ({ suite, name, runs }) =>
      `${suite} | ${name} | ${runs.map(({ failure }) => failure?.errorClass ?? "+").join(" ")}`,
  );

describe("Jest and Vitest", () => {
  it("reads retries, skips and a file that does not load", () => {
    const report = fixture("jest.json");
    expect(outline(report)).toEqual(
      expect.arrayContaining([
        "a.test.js | d > retry | AssertionError +",
        "a.test.js | d > c | AssertionError AssertionError",
        "a.test.js | d > s | ",
        "b.test.js | (outside any test) | Error",
      ]),
    );
    const failures = report.results.flatMap(({ runs }) => runs.at(-1)?.failure ?? []);
    expect(new Set(failures.map((failure) => failureSignature(failure))).size).toBe(6);
    expect(failures[0]).toMatchObject({ assertion: "toContain", message: 'Expected substring: "refund"' });
    expect(problemOf(report, 1)).toBeUndefined();
  });

  it("names a file by its place in this checkout, wherever the tests ran", () => {
    for (const name of ["/ci/shop/test/a.test.ts", "C:\\work\\shop\\test\\a.test.ts"]) {
      const project = createProject({
        "test/a.test.ts": "",
        report: { testResults: [{ ...vitestReport({ t: null }).testResults[0], name }] },
      });
      expect(readReport(project.path("report"), project.folder).results[0]?.suite).toBe("test/a.test.ts");
    }
  });

  it("finds the runs that cannot be trusted", () => {
    const green = vitestReport({ a: null });
    const unfinished = JSON.stringify(vitestReport({ a: null, b: "x" })).replace('"failed"', '"pending"');
    expect(problemOf(read(green), 0)).toBeUndefined();
    expect(problemOf(read(green), 1)).toMatch(/no test failed/);
    expect(problemOf(read(green), 1, [read(green), read(vitestReport({ b: "x" }))])).toBeUndefined();
    expect(problemOf(read({ ...green, success: false }))).toMatch(/no test did/);
    expect(problemOf(read(vitestReport({ a: "x" })), 137)).toMatch(/exit code 137/);
    expect(problemOf(read(unfinished))).toMatch(/stopped before/);
    expect(problemOf(read({ success: true, testResults: [] }))).toBe("it ran no case");
  });
});

describe("JUnit", () => {
  it("decides from the test cases, not from the header's counts", () => {
    const report = read(
      '<testsuite name="c" tests="0" failures="0"><testcase classname="c" name="c"><error type="LoadError">no</error></testcase></testsuite>',
    );
    expect(outline(report)).toEqual(["c | (outside any test) | LoadError"]);
    expect(problemOf(report)).toBe("it ran no case");
  });

  it("keeps the name of a failed test that jest-junit also gives as its class", () => {
    const report = read('<testsuite name="d"><testcase classname="d t" name="d t"><failure/></testcase></testsuite>');
    expect(outline(report)).toEqual(["d t | d t | Error"]);
  });

  it("finds the cause of a Go failure in its output, and skips a to-do that fails", () => {
    const { results } = read(`<testsuite name="s">
      <testcase name="go"><failure message="Failed">=== RUN   TestA\n    a_test.go:3: no refund</failure></testcase>
      <testcase name="node"><skipped type="todo"/><failure message="x"/></testcase></testsuite>`);
    expect(results.map(({ runs }) => runs.map(({ failure }) => failure?.message))).toEqual([
      ["a_test.go:3: no refund"],
      [],
    ]);
  });

  it("takes a folder with a file for each class as one run", () => {
    const ofClass = (name: string, child: string) =>
      `<testsuite name="${name}"><testcase classname="${name}" name="t">${child}</testcase></testsuite>`;
    const project = createProject({
      "out/TEST-A.xml": ofClass("A", "<failure/>"),
      "out/TEST-B.xml": ofClass("B", "<skipped/>"),
      "out/failsafe-summary.xml": "<failsafe-summary/>",
    });
    expect(outline(readReport(project.path("out"), project.folder))).toEqual(["A | t | Error", "B | t | "]);
    expect(() => readReport(project.folder, project.folder)).toThrow(/holds no .xml file/);
  });

  it("reads Surefire's reruns", () => {
    const report = read(`\ufeff<?xml version="1.0"?>\r\n<testsuite name="A">
      <testcase classname="A" name="flaky"><flakyFailure type="Early"><stackTrace>at A</stackTrace></flakyFailure></testcase>
      <testcase classname="A" name="broken"><failure type="Late" message="m"><![CDATA[<x>]]></failure><rerunError type="Again"/></testcase>
      <testcase classname="A" name="1"><failure/></testcase><testcase classname="A" name="1"/></testsuite>`);
    expect(outline(report)).toEqual([
      "A | flaky | Early +",
      "A | broken | Again Late",
      "A | 1 | Error",
      "A | 1 (2) | +",
    ]);
  });

  it("reads pytest's repeated test cases and expected failures", () => {
    const report = read(`<testsuites><testsuite name="pytest">
      <testcase classname="t" name="both"><failure message="assert 1 == 2&#10;more"/></testcase>
      <testcase classname="t" name="both"><error message="failed on teardown with &quot;OSError: x&quot;"/></testcase>
      <testcase classname="t" name="setup"><error message="failed on setup with &quot;OSError: x&quot;"/></testcase>
      <testcase classname="t" name="rerun"/><testcase classname="t" name="rerun"/>
      <testcase classname="t" name="xfail"><skipped type="pytest.xfail"/></testcase></testsuite></testsuites>`);
    expect(outline(report)).toEqual([
      "t | both | AssertionError",
      "t | setup | OSError",
      "t | rerun | Error +",
      "t | xfail | ",
    ]);
    expect(report.results[0]?.runs[0]?.failure?.message).toBe("assert 1 == 2\nmore");
  });
});

it("names a bare pytest assertion by its source", () => {
  const failure =
    '<failure message="assert False&#10; +  where False = f()">def t():\n&gt;   assert is_polite(output)\nE   assert False</failure>';
  const [result] = read(`<testsuite name="pytest"><testcase name="t">${failure}</testcase></testsuite>`).results;
  expect(result?.runs[0]?.failure).toMatchObject({ errorClass: "AssertionError", message: "assert is_polite(output)" });
});

describe("promptfoo", () => {
  it("takes repeats as runs, and each prompt as a case", () => {
    const report = fixture("promptfoo.json");
    expect(report.results.map(({ runs }) => runs.length)).toEqual([2, 2, 2, 2, 2, 2]);
    expect(outline(report)).toContain('support | {"q":"hi"} [echo, prompt 1] | + +');
    expect(report.results[0]).toMatchObject({
      evidence: { input: { q: "where is it" } },
      runs: [{ failure: { assertion: "is-json", errorClass: "AssertionError" }, output: "Answer: where is it" }, {}],
    });
    expect(problemOf(report, 100)).toBeUndefined();
  });

  it("tells a provider's error and a grader's from a failed assertion, and ignores a grader's wording", () => {
    const graded = (reason: string, metadata?: object) => ({
      success: false,
      failureReason: 1,
      error: reason,
      gradingResult: {
        pass: false,
        componentResults: [{ pass: false, reason, metadata, assertion: { type: "llm-rubric", value: "Is kind" } }],
      },
    });
    const rows = [
      graded("It is curt."),
      graded("Too blunt."),
      graded("No key", { graderError: true }),
      { success: false, failureReason: 2, error: "503" },
    ];
    const failures = read({ results: { results: rows } }).results[0]!.runs.map(({ failure }) => failure!);
    expect(failures.map(({ errorClass }) => errorClass)).toEqual([
      "AssertionError",
      "AssertionError",
      "GraderError",
      "Error",
    ]);
    expect(failureSignature(failures[0]!)).toBe(failureSignature(failures[1]!));
  });
});

it.each([
  ["", /is empty/],
  ['{"testResults": [', /is not JSON/],
  ["<testsuite><testcase", /cut short/],
  ["<html></html>", /not a JUnit report/],
  ["[]", /not a report of/],
  ['{"testResults": [{}]}', /testResults.0.name/],
])("refuses %j", (text, message) => {
  expect(() => read(text)).toThrow(message);
});
