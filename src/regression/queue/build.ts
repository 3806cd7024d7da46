/** Turns the runs of one commit into a queue. No I/O. */
import {
  type CaseFailure,
  type FlakyCase,
  type Group,
  QUEUE_FORMAT,
  type Queue,
  type QueueCase,
  type QueueRun,
} from "../../schemas/queue.js";
import { byText } from "../files.js";
import { passCountOf, statusOf } from "../pass-rate.js";
import { scrubSource, scrubValue } from "../scrub.js";
import { type Cause, type CauseOptions, causesOf, SIGNATURE_VERSION } from "./causes.js";
import { signatureIn } from "./coverage.js";
import type { JoinedCase } from "./join.js";
import { fellSignificantly, passHatK } from "./statistics.js";

export interface BuildOptions extends CauseOptions {
  cases: JoinedCase[];
  runs: QueueRun[];
  previous?: Queue | undefined;
  nowMs: number;
}

function emptyGroup({ shown, title }: Cause, isKnown: boolean): Group {
  const { signature, failure } = shown;
  const { assertion, errorClass } = failure;
  const state = isKnown ? "persistent" : "new";
  return { signature, state, count: 0, newCases: 0, caseIds: [], assertion, errorClass, message: title() };
}

/** New causes, then old ones that gained a case, then the rest. */
const rankOf = ({ state, newCases }: Group): number => (state === "new" ? 2 : Math.sign(newCases));

export function buildQueue({ cases: joined, runs, previous, nowMs, ...options }: BuildOptions): Queue {
  const { redactor } = options;
  const before = new Map(previous?.cases.map((earlier) => [earlier.id, earlier]));
  const groupsBefore = new Map(previous?.groups.map(({ signature, caseIds }) => [signature, new Set(caseIds)]));
  const casesBefore = (failure: CaseFailure): Set<string> | undefined =>
    groupsBefore.get(signatureIn(previous?.signatureVersion, failure));
  const groups = new Map<string, Group>();
  const flaky: FlakyCase[] = [];

  function addToGroup(id: string, cause: Cause): void {
    const { shown } = cause;
    const earlier = casesBefore(shown);
    const group = groups.get(shown.signature) ?? emptyGroup(cause, earlier !== undefined);
    groups.set(shown.signature, group);
    shown.state = earlier?.has(id) ? "persistent" : "new";
    if (group.caseIds.at(-1) === id) return;
    group.count = group.caseIds.push(id);
    if (shown.state === "new") group.newCases++;
  }

  const ran = joined
    .filter((one) => one.runs.length > 0)
    .sort((a, b) => byText(a.suite, b.suite) || byText(a.name, b.name) || byText(a.id, b.id));
  const cases = ran.map((one): QueueCase => {
    const { id, suite, name, evidence } = one;
    const count = passCountOf(one.runs);
    const status = statusOf(count);
    const earlier = before.get(id);
    const previous = earlier && { passes: earlier.passes, runs: earlier.runs };
    const minPassRate = evidence?.minPassRate ?? undefined;
    const common = { id, suite, name: redactor.text(name), ...count, previous, minPassRate, status };
    if (status === "passed") return common;
    const causes = causesOf(one, options);
    if (status === "failed") for (const cause of causes) addToGroup(id, cause);
    else flaky.push({ caseId: id, ...count, minPassRate, fell: previous ? fellSignificantly(previous, count) : false });
    const [main, ...others] = causes.map(({ shown }) => shown);
    return {
      ...common,
      ...main,
      input: scrubValue(redactor, evidence?.input ?? null),
      expected: scrubValue(redactor, evidence?.expected),
      baseline: scrubValue(redactor, evidence?.baseline),
      source: scrubSource(redactor, evidence?.source),
      dataset: evidence?.dataset,
      others: others.length ? others : undefined,
    };
  });

  const passed = cases.filter(({ status }) => status === "passed");
  const failedBefore = new Set(previous?.groups.flatMap(({ caseIds }) => caseIds));
  const suiteErrors = new Set(ran.filter(({ isSuiteError }) => isSuiteError).map(({ id }) => id));
  const wereTests = previous?.cases.filter(({ failure }) => failure?.assertion !== "suite") ?? [];
  const ids = new Set(cases.map(({ id }) => id));
  return {
    format: QUEUE_FORMAT,
    signatureVersion: SIGNATURE_VERSION,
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
      (a, b) => rankOf(b) - rankOf(a) || b.count - a.count || byText(a.signature, b.signature),
    ),
    flaky,
    cases,
  };
}
