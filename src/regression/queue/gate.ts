/** Decides whether a queue may merge. No I/O. */

import type { Disposition, FlakyCase, Group, Quarantined, Queue } from "../../schemas/queue.js";
import { counted } from "../../text/figures.js";
import { type Commands, titleOf } from "./wording.js";

export interface Blocker {
  kind: "run" | "undisposed" | "uncovered" | "regression" | "flaky";
  /** The report, the group's signature or the case's id. */
  subject: string;
  title: string;
  why: string;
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

function groupBlockers(group: Group, own: Disposition[], { commands, nowMs }: GateOptions): Blocker[] {
  const { signature, caseIds } = group;
  const about = { subject: signature, title: titleOf(group), command: commands.dispose(signature) };
  if (own.length === 0) {
    return [
      { kind: "undisposed", ...about, why: `${counted(group.count, "case")}, ${group.state}, with no disposition.` },
    ];
  }
  const blockers: Blocker[] = [];
  const covered = new Set(own.flatMap((entry) => entry.caseIds));
  const uncovered = caseIds.filter((id) => !covered.has(id)).length;
  if (uncovered) {
    const why = `Its disposition does not cover ${counted(uncovered, "case")} that joined the group later.`;
    blockers.push({ kind: "uncovered", ...about, why });
  }
  const failing = new Set(caseIds);
  const due = own.find(
    (entry) =>
      entry.disposition === "real-regression" &&
      (entry.until ?? "") < dayOf(nowMs) &&
      entry.caseIds.some((id) => failing.has(id)),
  );
  if (due) {
    const why = `A real regression still fails${due.until ? `, and its time ran out on ${due.until}` : ""}. Fix it, or set a date.`;
    const command = commands.dispose(signature, "real-regression", "--until YYYY-MM-DD");
    blockers.push({ kind: "regression", ...about, why, command });
  }
  return blockers;
}

export const meetsMinPassRate = ({ passes, runs, minPassRate }: FlakyCase): boolean =>
  minPassRate !== undefined && passes / runs >= minPassRate;

function flakyBlockers({ flaky, cases }: Queue, { quarantine, commands }: GateOptions): Blocker[] {
  const held = new Set(quarantine.map(({ caseId }) => caseId));
  const blocking = flaky.filter((one) => !held.has(one.caseId) && !meetsMinPassRate(one));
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

function warningsOf({ summary, groups }: Queue, { dispositions, quarantine, nowMs }: GateOptions): string[] {
  const warnings: string[] = [];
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

export function bySignature(dispositions: Disposition[]): Map<string, Disposition[]> {
  const found = new Map<string, Disposition[]>();
  for (const entry of dispositions) found.set(entry.signature, [...(found.get(entry.signature) ?? []), entry]);
  return found;
}

export function gate(queue: Queue, options: GateOptions): GateResult {
  const dispositions = bySignature(options.dispositions);
  const blockers = [
    ...runBlockers(queue),
    ...queue.groups.flatMap((group) => groupBlockers(group, dispositions.get(group.signature) ?? [], options)),
    ...flakyBlockers(queue, options),
  ];
  return { passed: blockers.length === 0, blockers, warnings: warningsOf(queue, options) };
}
