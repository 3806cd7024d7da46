/** What `promptfoo eval --output FILE.json` writes. A case is one test, on one provider, with one prompt. */
import { z } from "zod";
import { canonicalJson } from "../../schemas/case-id.js";
import { EVIDENCE_FORMAT, type RunFailure } from "../../schemas/evidence.js";
import { failureFromText } from "./failure-text.js";
import { failedRun, PASSED, type Report, type TestResult, type TestRun, withDistinctNames } from "./report.js";

const Assertion = z.object({ type: z.string(), value: z.unknown().optional(), metric: z.string().optional() });
const Variables = z.record(z.string(), z.unknown());

const Grading = z.object({
  pass: z.boolean(),
  reason: z.string().default(""),
  assertion: Assertion.nullish(),
  metadata: z.object({ graderError: z.unknown().optional() }).nullish(),
  get componentResults() {
    return z.array(Grading).nullish();
  },
});
type Grading = z.infer<typeof Grading>;

const Row = z.object({
  success: z.boolean(),
  failureReason: z.number().optional(),
  error: z.string().nullish(),
  promptIdx: z.number().default(0),
  provider: z.object({ id: z.string().default(""), label: z.string().nullish() }).prefault({}),
  vars: Variables.optional(),
  testCase: z
    .object({ description: z.string().nullish(), vars: Variables.optional(), assert: z.array(Assertion).default([]) })
    .prefault({}),
  response: z.object({ output: z.unknown().optional() }).nullish(),
  gradingResult: Grading.nullish(),
});
type Row = z.infer<typeof Row>;

export const PromptfooReport = z.object({
  config: z.object({ description: z.string().optional() }).nullish(),
  results: z.object({ results: z.array(Row) }),
});

const PROVIDER_ERROR = 2;
/** A model words the reason for these, differently each time. */
const MODEL_GRADED = /rubric|model-graded|factuality|g-eval|answer-relevance|context-|select-best|moderation/;
/** The reason for these says only that the code returned false. */
const CODE = /javascript|python|ruby/;

/** The result of a set of assertions holds those of its members. */
function failedAssertions(grading: Grading): Grading[] {
  const members = grading.componentResults?.filter(({ pass }) => !pass) ?? [];
  return members.length ? members.flatMap(failedAssertions) : [grading];
}

function failureOf({ reason, assertion, metadata }: Grading): RunFailure {
  const name = [assertion?.type, assertion?.metric].filter(Boolean).join(" ");
  if (metadata?.graderError) return { assertion: name, errorClass: "GraderError", message: reason };
  const failure = { assertion: name, errorClass: "AssertionError", message: reason };
  const written = typeof assertion?.value === "string" ? assertion.value : "";
  if (CODE.test(assertion?.type ?? "")) return { ...failure, check: written || undefined };
  if (!MODEL_GRADED.test(assertion?.type ?? "")) return failure;
  return { ...failure, message: `The grader rejected the output. ${written}`.trim(), detail: reason };
}

function runOf({ success, failureReason, error, gradingResult, response }: Row): TestRun {
  if (success) return PASSED;
  // `error` is set for a failed assertion too.
  const graded = failureReason !== PROVIDER_ERROR && gradingResult ? failedAssertions(gradingResult) : [];
  const ofProvider = { ...failureFromText(error ?? "The provider gave no answer."), assertion: "provider" };
  const [first = ofProvider, ...further] = graded.map(failureOf);
  return { ...failedRun(first, ...further), output: response?.output };
}

export function fromPromptfoo({ config, results: { results: rows } }: z.infer<typeof PromptfooReport>): Report {
  const suite = config?.description ?? "promptfoo";
  const providerOf = ({ provider }: Row): string => provider.label || provider.id;
  // A prompt's label is its text, which is what changes between commits. Its place names it instead.
  const prompts = new Map<string, Set<number>>();
  for (const row of rows) prompts.set(providerOf(row), (prompts.get(providerOf(row)) ?? new Set()).add(row.promptIdx));
  const tests = new Map<string, TestResult>();
  for (const row of rows) {
    const { description, vars, assert } = row.testCase;
    const input = vars ?? row.vars ?? {};
    const place = [...(prompts.get(providerOf(row)) ?? [])].filter((index) => index <= row.promptIdx).length;
    const name = `${description || canonicalJson(input).slice(0, 80)} [${providerOf(row)}, prompt ${place}]`;
    const key = canonicalJson([name, input, assert]);
    const evidence = { format: EVIDENCE_FORMAT, suite, name, input, expected: assert } as const;
    const test: TestResult = tests.get(key) ?? { suite, name, runs: [], evidence };
    test.runs.push(runOf(row));
    test.failsRunner ||= !row.success;
    tests.set(key, test);
  }
  // Rows come in the order in which they finished.
  const ordered = [...tests.keys()].sort().flatMap((key) => tests.get(key) ?? []);
  const named = withDistinctNames(ordered);
  return {
    results: named.map((test) => ({ ...test, evidence: test.evidence && { ...test.evidence, name: test.name } })),
  };
}
