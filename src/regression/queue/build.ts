/** Turns the runs of one commit into a queue. No I/O. */
import type { Redactor } from "../../collector/redaction/redactor.js";
import type { RunFailure } from "../../schemas/evidence.js";
import {
  type FlakyCase,
  type Group,
  QUEUE_FORMAT,
  type Queue,
  type QueueCase,
  type QueueRun,
} from "../../schemas/queue.js";
import { failureSignature, type NormaliseOptions, normaliseMessage } from "../../text/signature.js";
import { byText } from "../files.js";
import { scrubAccepted, scrubEvidence, scrubFailure } from "../scrub.js";
import type { JoinedCase, JoinedRun } from "./join.js";
import { fellSignificantly, passHatK } from "./statistics.js";

export interface BuildOptions {
  cases: JoinedCase[];
  runs: QueueRun[];
  previous?: Queue | undefined;
  redactor: Redactor;
  /** The checkout's folder, for reports that do not show it. */
  root: string;
  nowMs: number;
}

interface Cause {
  run: JoinedRun;
  failure: RunFailure;
  signature: string;
  options: NormaliseOptions;
}

const ANCHOR_CHARS = 12;

/** The output as the message has it. Evidence is scrubbed and a report is not, so the two may differ in the middle. */
function echoOf(output: unknown, message: string): string | undefined {
  if (typeof output !== "string") return undefined;
  if (output.length < 2 * ANCHOR_CHARS || message.includes(output)) return output;
  const start = message.indexOf(output.slice(0, ANCHOR_CHARS));
  const end = message.lastIndexOf(output.slice(-ANCHOR_CHARS));
  return start >= 0 && end > start && end - start < 2 * output.length
    ? message.slice(start, end + ANCHOR_CHARS)
    : output;
}

function causeOf(run: JoinedRun, root: string): Cause {
  const reported = run.failure ?? { assertion: "", errorClass: "Error", message: `The run was ${run.status}.` };
  const failure = { ...reported, assertion: run.evidence?.assertion ?? reported.assertion };
  const options = { root: run.root || root, output: echoOf(run.output ?? run.evidence?.output, failure.message) };
  return { run, failure, options, signature: failureSignature(failure, options) };
}

/** The latest run of the commonest cause. The order of the reports does not change which cause that is. */
function mainCause(runs: JoinedRun[], root: string): Cause | undefined {
  const causes = runs.filter(({ status }) => status !== "passed").map((run) => causeOf(run, root));
  const counts = new Map<string, number>();
  for (const { signature } of causes) counts.set(signature, (counts.get(signature) ?? 0) + 1);
  const [commonest] = [...counts].sort(([a, countA], [b, countB]) => countB - countA || byText(a, b));
  return causes.findLast(({ signature }) => signature === commonest?.[0]);
}

function evidenceOf({ run, failure, signature }: Cause, redactor: Redactor): Partial<QueueCase> {
  const given = run.evidence ?? { format: 1, suite: "", name: "", input: null };
  const shown = { ...given, output: run.output ?? given.output, runs: undefined };
  const { input, output, expected, baseline, source, dataset } = scrubEvidence(redactor, shown);
  const answer = run.answer && scrubAccepted(redactor, run.answer);
  const scrubbed = scrubFailure(redactor, failure);
  return { signature, failure: scrubbed, input, output, expected, baseline, answer, source, dataset };
}

function emptyGroup({ failure, signature, options }: Cause, redactor: Redactor): Group {
  // Normalising breaks the shapes that the redactor knows, so it comes second.
  const { output } = options;
  const { assertion, errorClass, message: scrubbed } = scrubFailure(redactor, { ...failure, detail: undefined });
  const message = normaliseMessage(scrubbed, { ...options, output: output && redactor.text(output) });
  return { signature, state: "persistent", count: 0, caseIds: [], assertion, errorClass, message };
}

const newFirst = (a: { state?: string }, b: { state?: string }): number =>
  Number(b.state === "new") - Number(a.state === "new");

export function buildQueue({ cases: joined, runs, previous, redactor, root, nowMs }: BuildOptions): Queue {
  const before = new Map(previous?.cases.map((earlier) => [earlier.id, earlier]));
  const failedBefore = new Set(previous?.groups.flatMap(({ caseIds }) => caseIds));
  const ran = joined
    .filter((one) => one.runs.length > 0)
    .sort((a, b) => byText(a.suite, b.suite) || byText(a.name, b.name) || byText(a.id, b.id));
  const groups = new Map<string, Group>();
  const flaky: FlakyCase[] = [];
  const cases = ran.map(({ id, suite, name, runs: own, minPassRate }): QueueCase => {
    const count = { passes: own.filter(({ status }) => status === "passed").length, runs: own.length };
    const earlier = before.get(id);
    const previous = earlier && { passes: earlier.passes, runs: earlier.runs };
    const common = { id, suite, name: redactor.text(name), ...count, previous };
    const cause = mainCause(own, root);
    if (!cause) return { ...common, status: "passed" };
    if (count.passes > 0) {
      flaky.push({ caseId: id, ...count, minPassRate, fell: previous ? fellSignificantly(previous, count) : false });
      return { ...common, status: "flaky", ...evidenceOf(cause, redactor) };
    }
    const state = failedBefore.has(id) ? "persistent" : "new";
    const group = groups.get(cause.signature) ?? emptyGroup(cause, redactor);
    groups.set(cause.signature, group);
    group.count = group.caseIds.push(id);
    if (state === "new") group.state = state;
    return { ...common, status: "failed", state, ...evidenceOf(cause, redactor) };
  });
  const passed = cases.filter(({ status }) => status === "passed");
  const suiteErrors = new Set(ran.filter(({ isSuiteError }) => isSuiteError).map(({ id }) => id));
  const wereTests = previous?.cases.filter(({ failure }) => failure?.assertion !== "suite") ?? [];
  const ids = new Set(cases.map(({ id }) => id));
  return {
    format: QUEUE_FORMAT,
    builtAt: new Date(nowMs).toISOString(),
    summary: {
      cases: cases.length,
      passed: passed.length,
      failed: cases.length - passed.length - flaky.length,
      flaky: flaky.length,
      skipped: joined.length - ran.length,
      fixed: passed.filter(({ id }) => failedBefore.has(id)).length,
      missing: wereTests.filter(({ id }) => !ids.has(id)).length,
      passHatK: passHatK(cases.filter(({ id }) => !suiteErrors.has(id))),
    },
    runs,
    groups: [...groups.values()].sort(
      (a, b) => newFirst(a, b) || b.count - a.count || byText(a.signature, b.signature),
    ),
    flaky,
    cases,
  };
}
