/** Words that the terminal, the page and the summary share. */

import type { DispositionKind, Group, Queue } from "../../schemas/queue.js";
import { counted } from "../../text/figures.js";

const SHORT_ID_CHARS = 12;

export const shortId = (id: string): string => (/^[\da-f]{64}$/.test(id) ? id.slice(0, SHORT_ID_CHARS) : id);

export const titleOf = ({ assertion, errorClass, message }: Group): string =>
  [assertion, errorClass, message].filter(Boolean).join(": ");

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

/** The commands that clear the gate, ready to paste. */
export interface Commands {
  dispose(signature: string, kind?: DispositionKind, extra?: string): string;
  quarantine(caseId: string): string;
}

/** `flags` name the files that are not in their usual place. An empty reason is refused, so one has to be typed. */
export function commandsWith(flags: string[]): Commands {
  const end = [...flags.map(shellWord), '--reason ""'];
  return {
    dispose: (signature, kind, extra) =>
      ["signals queue dispose", shellWord(shortId(signature)), kind ?? "DISPOSITION", extra, ...end]
        .filter(Boolean)
        .join(" "),
    quarantine: (caseId) => ["signals queue quarantine", shellWord(shortId(caseId)), ...end].join(" "),
  };
}
