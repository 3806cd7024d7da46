import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { caseId } from "../schemas/case-id.js";
import { failureSignature, normaliseMessage } from "./signature.js";

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

/** Each row is one cause: what it normalises to, then ways in which it shows. */
const CAUSES = [
  [
    "Error: the sum is off, due N, got N",
    "Error: the sum is off, due 305, got 255",
    "Error: the sum is off, due 1,203.50, got -3",
  ],
  ["train ID is full", "train ICE229 is full", "train TGV088 is full"],
  ["train ID does not run on N-N-N", "train ICE030 does not run on 2024-05-13"],
  ["/items/N/price must be number", "/items/0/price must be number", "/items/12/price must be number"],
  [
    "request ID took Nms",
    "request 3f2b8c1e-0a4d-4c7e-9b1a-123456789012 took 30ms",
    "request 12345678 took 15000ms",
    "request deadbeef01 took 0.123456789ms",
  ],
  ["call_ID failed", "call_AbCdEfGhIjKlMnOpQrSt failed", "call_9xYz01AbCdEfGhIjKl failed"],
  [
    'expected … to contain "refund"',
    "expected 'I can\\'t help…' to contain 'refund'\n    at /a/b.test.ts:3:1",
    "expected '' to contain 'refund'",
    "expected 'the users' \"own\" data isn't here' to contain 'refund'",
  ],
  ['expected … to contain "policy"', "expected 'No.' to contain 'policy'"],
  [
    "expected … to deeply equal …",
    "expected { a: 1 } to deeply equal { a: 2 }",
    "expected [] to deeply equal [ 'x', …(2) ]",
  ],
  ["expected undefined to be …", "expected undefined to be 'yes' // Object.is equality"],
  ['assert "refund" in …', "assert 'refund' in 'Sorry ... no'", "assert 'refund' in \"I can't\"\n +  where x = f()"],
  ['assert "…" in …', "assert 'Well, yes' in ['yes', 'no']", `assert "“No”, it's not" in ('yes', 'no')`],
  ['expected … to include "search"', "expected [ 'book', 'pay' ] to include 'search'"],
  ["assert … == …", "assert 'a' == 'b'\n  - b\n  + a", "assert {'a': 1} == {'a': 2, 'b': [1]}"],
  [
    'Model said "…"',
    'Model said "he wrote "no" twice"',
    'Model said "one\ntwo"',
    "Model said “fine”",
    'Model said "cut of',
  ],
  [
    "not valid JSON",
    "Unexpected token 'S', \"Sure! Here\"... is not valid JSON",
    'Unexpected token \'`\', "```json\n{""... is not valid JSON',
    "Unexpected token ''', \"'a'\" is not valid JSON",
    "Expected property name or '}' in JSON at position 1",
    "Expecting value: line 1 column 1 (char 0)",
  ],
  ['Cannot read properties of null (reading "text")', "Cannot read properties of null (reading 'text')"],
  [
    'KeyError: "total"',
    'Traceback (most recent call last):\n  File "/a/b.py", line 3\n    x["total"]\nKeyError: \'total\'',
  ],
  ["cannot load prompt.txt", "cannot load /home/a/app/prompt.txt", "cannot load C:\\work\\app\\prompt.txt"],
  ["no seat on ID", '{"error":{"message":"no seat on ICE229"}}', "\u001b[31mno seat on TGV001\u001b[39m"],
  ["/items/N Required", '[\n {"path":["items",3],"message":"Required"}\n]'],
  ["no account for EMAIL", "no account for a.b@example.com"],
  ["no patient ID", "no patient redacted_kqzhwbdmrtxa"],
];

describe("normaliseMessage", () => {
  it.each(CAUSES)("gives %s", (normalised, ...messages) => {
    expect(messages.map((message) => normaliseMessage(message))).toEqual(messages.map(() => normalised));
  });

  it("makes paths relative to the checkout", () => {
    for (const folder of ["/My Work/app", "file:///My%20Work/app"]) {
      expect(normaliseMessage(`no ${folder}/prompts/a.txt`, { root: "/My Work/app" })).toBe("no prompts/a.txt");
    }
  });

  it("removes a known output that has no quotes", () => {
    expect(normaliseMessage("rude: Go away\nnow", { output: "Go away\nnow" })).toBe("rude: …");
  });

  it("removes a known output that a test looked for", () => {
    expect(normaliseMessage("expected [ 'a' ] to include 'spam'", { output: "spam" })).toBe(
      'expected … to include "…"',
    );
  });

  it("bounds what it keeps of a huge message", () => {
    for (const unit of ["'", "a ", "/a", "expected [", "1", "\n"]) {
      expect(normaliseMessage(unit.repeat(1_000_000)).length).toBeLessThanOrEqual(300);
    }
  });
});

it("hashes the assertion, the error class and the normalised message", () => {
  expect(failureSignature({ assertion: "book", errorClass: "ToolError", message: "off by 3" })).toBe(
    sha256("book|ToolError|off by N"),
  );
});

it("hashes a case's suite, name and canonical input", () => {
  expect(caseId("s", "n", { b: 1.0, a: ["é", 1e21], c: undefined })).toBe(sha256('s|n|{"a":["é",1e+21],"b":1}'));
  expect(caseId("s", "n", undefined)).toBe(sha256("s|n|null"));
  expect(caseId("s", "n", "a\ud83d")).toBe(sha256('s|n|"a\ufffd"'));
});

describe("version 2", () => {
  const v2 = (message: string, errorClass = "Error", check?: string) =>
    failureSignature({ assertion: "", errorClass, message, check }, { version: 2 });

  /** Each row is one cause, in the ways that it shows. */
  const DISTINCT = [
    ["Request failed with status code 401"],
    ["Request failed with status code 429"],
    ["search: HTTP 500 from upstream after 412 ms", "search: HTTP 500 from upstream after 503 ms"],
    ["search: HTTP 503 from upstream after 20 ms"],
    ["401 Request refused"],
    ["429 Request refused"],
    ["Error code: 401 - {'error': {'message': 'no'}}"],
    ["Error code: 500 - {'error': {'message': 'no'}}"],
    [
      "Client error '401 Unauthorized' for url 'http://shop/1'",
      "Client error '401 Unauthorized' for url 'http://shop/2'",
    ],
    ["Client error '429 Too Many Requests' for url 'http://shop/1'"],
    ['{"error":"upstream failed","status":429}'],
    ['{"error":"upstream failed","status":500}'],
    ["the API returned 401"],
    ["the API returned 500"],
    ["expected 401 to be 200 // Object.is equality"],
    ["expected 500 to be 200 // Object.is equality"],
    ["expected: <200> but was: <401>"],
    ["expected: <200> but was: <500>"],
    ["expected 305 to be 255 // Object.is equality", "expected 500 to be 375 // Object.is equality"],
    ["pay: 500 does not add up to 375", "pay: 404 does not add up to 20", "pay: 299 does not add up to 429"],
    ["expected 2513 to be less than 2000", "expected 9000.5 to be less than 2000"],
    ["expected 0.09 to be less than 0.05", "expected 3 to be less than 0.05"],
    ["assert 2513 < 2000", "assert 2999 < 2000"],
    ["assert 0.09 < 0.05"],
    ["expected 'No.' to contain '30 days'", "expected 'It took 3 days, status 404' to contain '30 days'"],
    ["expected 'No.' to contain '14 days'"],
    ["expected 'No.' to contain 'order 10023'", "expected 'No.' to contain 'order 99817'"],
    ["expected 'search' to be 'refund'", "expected 'book' to be 'refund'"],
    ["expected 'search' to be 'lookup_order'"],
  ];

  it("tells checks and statuses apart, and still joins what differs only in the model's values", () => {
    const signatures = DISTINCT.map((messages) => [...new Set(messages.map((message) => v2(message)))]);
    expect(DISTINCT.filter((_, row) => signatures[row]!.length > 1)).toEqual([]);
    expect(DISTINCT.filter((_, row) => signatures.flat().indexOf(signatures[row]![0]!) !== row)).toEqual([]);
  });

  it.each(CAUSES)("still joins the ways of %s", (_, ...messages) => {
    expect(new Set(messages.map((message) => v2(message))).size).toBe(1);
  });

  it("keeps a rule and a line of source as they were written, except for pseudonyms", () => {
    const rules = [
      "output.contains('30 days')",
      "output.contains('warranty')",
      "size(toolCalls) < 3",
      "size(toolCalls) < 4",
    ];
    expect(new Set(rules.map((rule) => v2(rule, "ExpectationFailed"))).size).toBe(4);
    const scrubbed = ["abcdefghijkl", "mnopqrstuvwx"].map((name) => `output.contains("${name}@redacted.example")`);
    expect(v2(scrubbed[0]!, "ExpectationFailed")).toBe(v2(scrubbed[1]!, "ExpectationFailed"));
    expect(v2("assert 7 < 5", "Error", "assert seconds < 5")).not.toBe(v2("assert 7 < 5", "Error", "assert cents < 5"));
    expect(v2("assert 5 > 7", "Error", "assert 5 > seconds")).toBe(v2("assert 5 > 9", "Error", "assert 5 > seconds"));
  });

  it("is not the default", () => {
    const failure = {
      assertion: "",
      errorClass: "ExpectationFailed",
      message: "output.contains('30 days')",
      check: "x",
    };
    expect(failureSignature(failure)).toBe(sha256('|ExpectationFailed|output.contains("…")'));
  });
});
