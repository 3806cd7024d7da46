import type { FailureGroup } from "../../schemas/api/discovery.js";
import type { SignalSummary } from "../../schemas/api/signals.js";
import { count, counted, percent } from "../../text/figures.js";
import { clip, print, printHeading, printTable, printWarnings } from "../output.js";

const SHOWN_GROUPS = 8;

export interface Findings {
  sessions: number;
  withoutContent: number;
  /** The most matches first. */
  signals: (Pick<SignalSummary, "id" | "name" | "sessions" | "rate" | "users"> & {
    examples: { sessionId: string; summary: string }[];
  })[];
  firstSeenAt: string | null;
  /** Failed calls, by their cause. */
  groups: FailureGroup[];
  /** Only the newest sessions were grouped. */
  limited: boolean;
}

function printSignal({ id, name, sessions, rate, examples }: Findings["signals"][number]): void {
  const range = rate ? ` (${percent(rate.low)} to ${percent(rate.high)})` : "";
  print(
    "\n",
    { text: `${percent(sessions.matched / sessions.evaluated)}  ${name}`, style: "bold" },
    { text: `  ${id}`, style: "dim" },
  );
  print(
    `  ${count(sessions.matched)} of the ${counted(sessions.evaluated, "conversation")} that it applies to${range}`,
  );
  printTable(
    examples.map(({ sessionId, summary }) => [{ text: clip(sessionId, 36), style: "dim" }, clip(summary, 100)]),
    { indent: "  " },
  );
}

export function printFindings({ sessions, withoutContent, signals, groups, limited }: Findings, isOpen: boolean): void {
  const found = signals.filter((signal) => signal.sessions.matched > 0);
  print(
    `${count(found.length)} of ${counted(signals.length, "rule")} found something in ${counted(sessions, "conversation")}.`,
  );
  for (const signal of found) printSignal(signal);
  if (groups.length) printHeading("Failed calls, by cause");
  printTable(
    groups
      .slice(0, SHOWN_GROUPS)
      .map((group) => [
        counted(group.sessions, "conversation"),
        percent(group.sessions / sessions),
        clip(group.title, 100),
      ]),
    { indent: "  " },
  );
  if (groups.length > SHOWN_GROUPS) print(`  and ${groups.length - SHOWN_GROUPS} more; --json lists them all`);
  print();
  const idsWhere = (test: (funnel: SignalSummary["sessions"]) => boolean): string =>
    signals.flatMap(({ id, sessions: funnel }) => (test(funnel) ? id : [])).join(", ");
  const [clean, idle] = [idsWhere((one) => one.evaluated > 0 && !one.matched), idsWhere((one) => !one.eligible)];
  const broken = idsWhere(({ errors }) => errors > 0);
  if (clean) print({ text: `Found nothing: ${clean}.`, style: "dim" });
  if (idle) print({ text: `Applied to no conversation: ${idle}.`, style: "dim" });
  const notes = [
    broken && `These could not be evaluated on every conversation: ${broken}.`,
    withoutContent > 0 && `${counted(withoutContent, "conversation")} had no text to read.`,
    limited && "Only the newest failed calls were grouped.",
  ];
  printWarnings(notes.flatMap((note) => note || []));
  if (!isOpen)
    print("Add --open to read the conversations in a browser. `signals add NAME` copies a rule into your project.");
}
