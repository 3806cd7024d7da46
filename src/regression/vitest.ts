/** The `llm-signals/vitest` export. */
import { describe, it, onTestFinished, type TestContext } from "vitest";
import type { Redactor } from "../collector/redaction/redactor.js";
import { caseId } from "../schemas/case-id.js";
import { InputError } from "../schemas/errors.js";
import { type CaseRun, EVIDENCE_FORMAT, Evidence, type Try } from "../schemas/evidence.js";
import { readDataset } from "./dataset.js";
import { writeEvidence } from "./evidence.js";
import { checked, portablePath } from "./files.js";
import { EVIDENCE_FOLDER } from "./paths.js";
import { complaintOf } from "./replay/failures.js";
import { type CaseRunner, checkRunOptions, createCaseRunner, type RunOptions } from "./replay/run-case.js";
import { startHash } from "./reports/failure-text.js";
import { projectRedactor, scrubEvidence } from "./scrub.js";

export type { AgentAnswer, AgentRequest } from "../schemas/case.js";
export type { Agent, AgentContext } from "./replay/agent.js";

type Task = TestContext["task"];

/** The file and the titles, as Vitest's reporters write them. */
function namesOf(task: Task): { suite: string; name: string } {
  const titles = [task.name];
  for (let block = task.suite; block && block !== task.file; block = block.suite) titles.unshift(block.name);
  return { suite: task.file.name, name: titles.filter(Boolean).join(" > ") };
}

const triesOf = new WeakMap<Task, Try[]>();

/** Vitest keeps the errors of all tries in one list, so each try notes how many are its own. */
function withThisTry(task: Task, { output, fingerprint, assertion, runs }: Evidence): Try[] {
  const { errors = [], retryCount = 0, repeatCount = 0, state } = task.result ?? {};
  const place = retryCount + repeatCount;
  const tries = (triesOf.get(task) ?? []).slice(0, place);
  let failures = errors.length - tries.reduce((sum, one) => sum + one.failures, 0);
  // These tries failed before they recorded anything.
  while (tries.length < place) {
    const own = state === "pass" && tries.length === place - 1 ? failures : Math.min(1, failures);
    tries.push({ failures: own });
    failures -= own;
  }
  tries.push({ failures, output, fingerprint, assertion, runs });
  triesOf.set(task, tries);
  return tries;
}

/** The JSON reporter carries `meta`, which ties the evidence to its own run. Other reporters need the file. */
function keep(task: Task, given: Evidence): void {
  const first = task.result?.errors?.[0];
  const evidence: Evidence = {
    ...given,
    tries: (task.retry || task.repeats) && !task.fails ? withThisTry(task, given) : undefined,
    firstFailure: first && startHash(first.message ?? ""),
  };
  Object.assign(task.meta, { signals: evidence });
  writeEvidence(EVIDENCE_FOLDER, evidence);
}

export interface TestEvidence {
  input: unknown;
  output?: unknown;
  expected?: unknown;
  /** What the output was before the change. */
  baseline?: unknown;
  /** A name for the check. Failures of different checks are never grouped together. */
  assertion?: string;
  minPassRate?: number;
}

let redactor: Redactor | undefined;

/**
 * Records the current test's evidence when it ends. Call it before the model, so that a crash keeps the same case id,
 * and set `output` on the object that it returns. A concurrent test must pass its context.
 */
export function recordEvidence(given: TestEvidence, context?: Pick<TestContext, "onTestFinished">): TestEvidence {
  // Agents append to the list of messages that they are given.
  const input: unknown = JSON.parse(JSON.stringify(given.input) ?? "null");
  const evidence = { ...given };
  (context?.onTestFinished ?? onTestFinished)(({ task }) => {
    const { suite, name } = namesOf(task);
    const status = task.result?.state === "fail" ? "failed" : "passed";
    const fields = {
      ...evidence,
      format: EVIDENCE_FORMAT,
      caseId: caseId(suite, name, input),
      suite,
      name,
      status,
      input,
    };
    redactor ??= projectRedactor();
    keep(task, scrubEvidence(redactor, checked(Evidence, fields, "recordEvidence")));
  });
  return evidence;
}

/** Declares one test for each case of a dataset. Call it at the top of a test file. */
export function testDataset(file: string, options: RunOptions): void {
  checkRunOptions(options);
  const dataset = readDataset(file);
  if (dataset.cases.length === 0) throw new InputError(`${file} has no case. \`signals promote\` adds some.`);
  let runner: Promise<CaseRunner> | undefined;
  describe(portablePath(file), () => {
    for (const subject of dataset.cases) {
      // Each run has its own time limit, so the test needs none.
      it(subject.name, { timeout: 0, skip: Boolean(subject.skip) }, async ({ task, onTestFinished }) => {
        runner ??= createCaseRunner(dataset, options);
        const { run, resultOf } = await runner;
        const runs: CaseRun[] = [];
        while (runs.length < (options.runs ?? 1)) runs.push(await run(subject, runs.length + 1));
        const result = resultOf(subject, runs);
        onTestFinished(() => keep(task, { ...result, test: namesOf(task) }));
        if (result.status === "failed") {
          const { errorClass, text } = complaintOf(result.runs);
          throw Object.assign(new Error(text), { name: errorClass });
        }
      });
    }
  });
}
