import { expect, it } from "vitest";
import { createProject } from "../../test/regression/project.js";
import { loadConfig } from "./settings.js";

const load = (text: string) => loadConfig({ file: createProject({ "a.yaml": text }).path("a.yaml"), env: {} });

it.each(["\n", "\r\n", "\r"])("reads lines that end in %j", (ending) => {
  expect(load(["\ufeffretention:", "", "  content: 7d", ""].join(ending)).retention.content).toBe("7d");
});

it.each([
  ["redaction:\n  patterns:\n    - a\n    - (?<=a)b", /a\.yaml:4: redaction\.patterns\.1: .* no lookaround/],
  ['redaction:\n  patterns: ["MRN-\\d+"]', /a\.yaml:2: .* in single quotes/],
])("names the line and the fix for %j", (text, message) => {
  expect(() => load(text)).toThrow(message);
});
