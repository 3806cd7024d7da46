/** What `promptfoo eval --output FILE.json` writes. A case is one test, on one provider, with one prompt. */
import { z } from "zod";
import { canonicalJson } from "../../schemas/case-id.js";
import { EVIDENCE_FORMAT, type RunFailure } from "../../schemas/evidence.js";
import { failureFromText } from "./failure-text.js";
import { failedRun, PASSED, type Report, type TestResult, withDistinctNames } from "./report.js";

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

/** The first failed assertion. The result of a set of assertions holds those of its members. */
function firstFailed(grading: Grading): Grading {
  const member = grading.componentResults?.find(({ pass }) => !pass);
  return member ? firstFailed(member) : grading;
}

function failureOf({ failureReason, error, gradingResult }: Row): RunFailure {
  // `error` is set for a failed assertion too.
  if (failureReason === PROVIDER_ERROR || !gradingResult) {
    return { ...failureFromText(error ?? "The provider gave no answer."), assertion: "provider" };
  }
  const { reason, assertion, metadata } = firstFailed(gradingResult);
  const name = [assertion?.type, assertion?.metric].filter(Boolean).join(" ");
  if (metadata?.graderError) return { assertion: name, errorClass: "GraderError", message: reason };
  const failure = { assertion: name, errorClass: "AssertionError", message: reason };
  if (!MODEL_GRADED.test(assertion?.type ?? "")) return failure;
  const rubric = typeof assertion?.value === "string" ? assertion.value : "";
  return { ...failure, message: `The grader rejected the output. ${rubric}`.trim(), detail: reason };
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
    test.runs.push(row.success ? PASSED : { ...failedRun(failureOf(row)), output: row.response?.output });
    tests.set(key, test);
  }
  // Rows come in the order in which they finished.
  const ordered = [...tests.keys()].sort().flatMap((key) => tests.get(key) ?? []);
  const named = withDistinctNames(ordered);
  return {
    results: named.map((test) => ({ ...test, evidence: test.evidence && { ...test.evidence, name: test.name } })),
  };
}
