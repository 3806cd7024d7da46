/** Words that the terminal, the page and the summary share. */

import type { DispositionKind, Group, Queue } from "../../schemas/queue.js";
import { counted } from "../../text/figures.js";

const SHORT_ID_CHARS = 12;

export const shortId = (id: string): string => (/^[\da-f]{64}$/.test(id) ? id.slice(0, SHORT_ID_CHARS) : id);

export const titleOf = ({ assertion, errorClass, message }: Group): string =>
  [assertion, errorClass, message].filter(Boolean).join(": ");

/** Such as "new", "persistent" or "1 new case of 4". */
export function noveltyOf({ state, newCases, count }: Group): string {
  return state === "new" || newCases === 0 ? state : `${counted(newCases, "new case")} of ${count}`;
}

export function summaryLine({ summary, groups }: Queue): string {
  const { cases, passed, failed, flaky, skipped } = summary;
  const inGroups = failed ? ` in ${counted(groups.length, "group")}` : "";
  const rest = skipped ? `; ${skipped} skipped` : "";
  return `${counted(cases, "case")}: ${passed} passed, ${failed} failed${inGroups}, ${flaky} flaky${rest}`;
}

export const passHatKLine = ({ summary }: Queue): string =>
  summary.passHatK
    .slice(0, 10)
    .map((chance, index) => `pass^${index + 1} ${chance.toFixed(3)}`)
    .join(", ");

export const shellWord = (word: string): string =>
  /^[\w./:@=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A command that names more cases than this is too long to paste. */
const MAX_NAMED_CASES = 50;

/** The group's other cases have a disposition, which a command for these should not replace. */
export const casesToName = ({ count }: Group, caseIds: string[]): string[] =>
  caseIds.length < count && caseIds.length <= MAX_NAMED_CASES ? caseIds : [];

/** The commands that clear the gate, ready to paste. */
export interface Commands {
  flags: string[];
  dispose(signature: string, choice?: { kind?: DispositionKind; until?: string; cases?: string[] }): string;
  quarantine(caseId: string): string;
}

/** `flags` name the files that are not in their usual place. An empty reason is refused, so one has to be typed. */
export function commandsWith(flags: string[]): Commands {
  const end = [...flags.map(shellWord), '--reason ""'];
  return {
    flags,
    dispose: (signature, { kind = "DISPOSITION", until, cases = [] } = {}) =>
      [
        `signals queue dispose ${shellWord(shortId(signature))} ${kind}`,
        until && `--until ${until}`,
        cases.length > 0 && `--case ${cases.map((id) => shellWord(shortId(id))).join(" ")}`,
        ...end,
      ]
        .filter(Boolean)
        .join(" "),
    quarantine: (caseId) => ["signals queue quarantine", shellWord(shortId(caseId)), ...end].join(" "),
  };
}
