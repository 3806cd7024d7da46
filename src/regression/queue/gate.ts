/** Decides whether a queue may merge. No I/O. */

import type { Disposition, Group, Quarantined, Queue } from "../../schemas/queue.js";
import { counted } from "../../text/figures.js";
import { passesEnough } from "../pass-rate.js";
import { type Coverage, coverageOn, dispositionsIn, isDue, type Member, membersIn } from "./coverage.js";
import { type Commands, casesToName, noveltyOf, titleOf } from "./wording.js";

export interface Blocker {
  kind: "run" | "undisposed" | "uncovered" | "regression" | "flaky";
  /** The report, the group's signature or the case's id. */
  subject: string;
  title: string;
  why: string;
  /** The cases of the group that it is about. */
  caseIds?: string[];
  /** The command that clears it, if one does. */
  command?: string;
}

export interface GateResult {
  passed: boolean;
  blockers: Blocker[];
  warnings: string[];
}

export interface Reviews {
  dispositions: Disposition[];
  quarantine: Quarantined[];
}

export interface GateOptions extends Reviews {
  commands: Commands;
  nowMs: number;
}

const QUARANTINE_DAYS = 30;
const DAY_MS = 86_400_000;

export const dayOf = (ms: number): string => new Date(ms).toISOString().slice(0, 10);
const quarterOf = (day: string): string => `${day.slice(0, 4)} ${Math.ceil(Number(day.slice(5, 7)) / 3)}`;

function runBlockers({ runs, summary }: Queue): Blocker[] {
  const faulty = runs.filter(({ problem }) => problem);
  if (summary.cases === 0 && faulty.length === 0)
    faulty.push({ report: "the queue", cases: 0, problem: "it has no case" });
  return faulty.map(({ report, problem }) => ({
    kind: "run",
    subject: report,
    title: `${report}: ${problem}`,
    why: "No disposition clears this. Mend the run, and build the queue again.",
  }));
}

interface Judged {
  id: string;
  coverage: Coverage;
  entries: Disposition[];
}

function whyUncovered(judged: Judged[]): string {
  const casesWhere = (test: (one: Judged) => boolean): number => new Set(judged.filter(test).map(({ id }) => id)).size;
  const holdsAnswers = ({ entries }: Judged): boolean => entries.some(({ answers }) => answers);
  const joined = casesWhere(({ coverage }) => coverage === "unreviewed");
  const changed = casesWhere((one) => one.coverage === "changed" && holdsAnswers(one));
  const unknown = casesWhere((one) => one.coverage === "changed" && !holdsAnswers(one));
  return [
    joined && `Its disposition does not cover ${counted(joined, "case")} that joined the group later.`,
    changed && `In ${counted(changed, "case")}, the answer is not known to be one that was accepted. Review it again.`,
    unknown &&
      `The acceptable variation of ${counted(unknown, "case")} holds no answer to compare with. Review it again.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function groupBlockers(queue: Queue, { dispositions, commands, nowMs }: GateOptions): Blocker[] {
  const today = dayOf(nowMs);
  const [membersOf, entriesOf, coverageOf] = [membersIn(queue), dispositionsIn(dispositions), coverageOn(today)];
  const reviewed = new Set(dispositions.map(({ signature }) => signature));
  const judge = ({ id, failures }: Member): Judged[] =>
    failures.map((failure) => {
      const entries = entriesOf(id, failure);
      return { id, entries, coverage: coverageOf(id, failure, entries) };
    });

  function blocker(kind: Blocker["kind"], group: Group, about: Judged[], why: string): Blocker {
    const { signature } = group;
    const caseIds = [...new Set(about.map(({ id }) => id))];
    const cases = casesToName(group, caseIds);
    const command = commands.dispose(signature, {
      cases,
      ...(kind === "regression" && { kind: "real-regression", until: "YYYY-MM-DD" }),
    });
    return { kind, subject: signature, title: titleOf(group), why, caseIds, command };
  }

  return queue.groups.flatMap((group) => {
    const judged = membersOf(group).flatMap(judge);
    if (!reviewed.has(group.signature) && judged.every(({ entries }) => entries.length === 0)) {
      return blocker(
        "undisposed",
        group,
        judged,
        `${counted(group.count, "case")} with no disposition (${noveltyOf(group)}).`,
      );
    }
    const uncovered = judged.filter(({ coverage }) => coverage === "unreviewed" || coverage === "changed");
    const due = judged.filter(({ coverage }) => coverage === "due");
    const until = due[0]?.entries.find((entry) => isDue(entry, today))?.until;
    const late = `A real regression still fails${until ? `, and its time ran out on ${until}` : ""}. Fix it, or set a date.`;
    return [
      ...(uncovered.length ? [blocker("uncovered", group, uncovered, whyUncovered(uncovered))] : []),
      ...(due.length ? [blocker("regression", group, due, late)] : []),
    ];
  });
}

function flakyBlockers({ flaky, cases }: Queue, { quarantine, commands }: GateOptions): Blocker[] {
  const held = new Set(quarantine.map(({ caseId }) => caseId));
  const blocking = flaky.filter((one) => !held.has(one.caseId) && !passesEnough(one));
  const names = new Map(blocking.length ? cases.map(({ id, suite, name }) => [id, `${suite}: ${name}`]) : []);
  return blocking.map(({ caseId, passes, runs, minPassRate, fell }) => {
    const below = minPassRate === undefined ? "" : `, below its minPassRate of ${minPassRate}`;
    const fall = fell ? " That is significantly worse than before, so it may be a regression." : "";
    const why = `Flaky: it passed ${passes} of ${runs} runs${below}.${fall}`;
    return {
      kind: "flaky",
      subject: caseId,
      title: names.get(caseId) ?? caseId,
      why,
      command: commands.quarantine(caseId),
    };
  });
}

function warningsOf({ summary, groups, runs }: Queue, { dispositions, quarantine, nowMs }: GateOptions): string[] {
  const warnings = runs.flatMap(({ report, caveat }) => (caveat ? `${report}: ${caveat}` : []));
  const quarter = dispositions.filter(({ date }) => quarterOf(date) === quarterOf(dayOf(nowMs)));
  const accepted = quarter.filter(({ disposition }) => disposition === "acceptable-variation").length;
  if (accepted * 3 > quarter.length) {
    warnings.push(
      `${accepted} of this quarter's ${counted(quarter.length, "disposition")} are acceptable variation, which is over a third. The assertions may be too strict.`,
    );
  }
  const failing = new Set(quarantine.length ? groups.flatMap(({ caseIds }) => caseIds) : []);
  for (const { caseId, name, date } of quarantine) {
    const days = Math.floor((nowMs - Date.parse(date)) / DAY_MS);
    if (days > QUARANTINE_DAYS) {
      warnings.push(`${name || caseId} has been in quarantine for ${days} days, which is over ${QUARANTINE_DAYS}.`);
    }
    if (failing.has(caseId))
      warnings.push(`${name || caseId} is in quarantine, but that covers no case that fails every run.`);
  }
  if (summary.missing) warnings.push(`${counted(summary.missing, "case")} of the previous queue did not run.`);
  return warnings;
}

export function gate(queue: Queue, options: GateOptions): GateResult {
  const blockers = [...runBlockers(queue), ...groupBlockers(queue, options), ...flakyBlockers(queue, options)];
  return { passed: blockers.length === 0, blockers, warnings: warningsOf(queue, options) };
}

/** Those that block come first, and otherwise the order stays. */
export function blockersFirst<Item>(
  items: Item[],
  { blockers }: GateResult,
  subjectOf: (item: Item) => string,
): Item[] {
  const blocked = new Set(blockers.map(({ subject }) => subject));
  return items.toSorted((a, b) => Number(blocked.has(subjectOf(b))) - Number(blocked.has(subjectOf(a))));
}
