import type { Outcome } from "../../demo/outcome.js";
import type { Sent } from "../../demo/play.js";
import { BAD_RELEASE, FIX, RELAPSE, SURGE } from "../../demo/story.js";
import type { SentPage } from "../../schemas/api/alerts.js";
import { summaryText } from "../../text/canary.js";
import { count, counted, share } from "../../text/figures.js";
import { DEFAULT_URL } from "../connection.js";
import { invocation } from "../invocation.js";
import { print, printHeading, printTable } from "../output.js";
import { canaryTable } from "./releases.js";
import { sparkline } from "./sparkline.js";
import { stateCell } from "./words.js";

const TEXT_WIDTH = 96;

/** Breaks at spaces only, so that an address stays whole and can be clicked. */
function wrapped(text: string, indent: number): string[] {
  const width = Math.max(40, Math.min(TEXT_WIDTH, process.stdout.columns || TEXT_WIDTH) - indent);
  if (/^\w+: http\S+$/.test(text)) return [text];
  return [...text.matchAll(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S+`, "g"))].map(([line]) => line);
}

function printText(text: string): void {
  for (const line of wrapped(text, 3)) print("   ", line);
}

function printPage({ text }: SentPage): void {
  const bar = { text: "   │ ", style: "red" } as const;
  const [title = "", ...rest] = text.split("\n");
  print();
  print(bar, { text: title, style: "bold" });
  for (const line of rest.flatMap((one) => wrapped(one, bar.text.length))) print(bar, line);
}

function printPagesOf({ pages, cases }: Outcome, signalId: string): void {
  const own = pages.filter(({ signal, type }) => signal.id === signalId && type !== "resolved");
  printText(own.length ? "With a channel set up, this page would have gone to its owner:" : "Nobody was paged.");
  for (const page of own) printPage(page);
  const promoted = cases[signalId];
  if (promoted)
    print("\n   ", { text: `${counted(promoted, "session")} promoted to regression cases.`, style: "green" });
}

export function viewDemo(outcome: Outcome, sent: Sent): void {
  const { signals, surge } = outcome;
  printHeading("1. A traffic surge");
  printText(
    `A sale brings a rush of refund requests. In eight hours ${SURGE.signalId} matches ${share(surge.during)}, ` +
      `against ${share(surge.before)} in the same hours of the day before. Alerts watch the rate, not the count.`,
  );
  printPagesOf(outcome, SURGE.signalId);

  printHeading("2. A fixed failure returns");
  printText(
    `The team resolves ${FIX.signalId} in release ${FIX.release}. Loops on the old release do not reopen it. ` +
      `Six days later, release ${RELAPSE.release} brings one kind of loop back.`,
  );
  printPagesOf(outcome, FIX.signalId);

  printHeading("3. A bad release");
  printText(`The prompt of release ${BAD_RELEASE.release} says to stay positive, even when a refund has failed.`);
  printPagesOf(outcome, BAD_RELEASE.signalId);

  printHeading("4. The canary is stopped");
  const { canary } = outcome;
  printText(
    `Release ${canary.release} runs beside ${canary.against}, and its deploy job waits on ` +
      `\`signals canary ${canary.release}\`. The verdict is ${canary.verdict}: ${summaryText(canary)} ` +
      `Without a pass the job rolls back, so the traffic from now on is all on ${RELAPSE.release}.`,
  );
  print();
  canaryTable({ ...canary, signals: canary.signals.filter(({ verdict }) => verdict === canary.verdict) }, "   ");

  printHeading(`After ${count(sent.sessions)} synthetic sessions (${count(sent.spans)} spans)`);
  const rows = signals.map((signal) => [
    signal.id,
    stateCell(signal.state),
    share(signal.sessions),
    sparkline(signal, 14).bars,
  ]);
  printTable(rows, { head: ["SIGNAL", "STATE", "SESSIONS MATCHED", "TWO WEEKS"], indent: "   " });
}

export function viewDemoNextSteps(url: string): void {
  const id = BAD_RELEASE.signalId;
  printHeading("In another terminal");
  if (url !== DEFAULT_URL) print(`   export SIGNALS_URL=${url}`);
  const commands: [string, string][] = [
    [`show ${id}`, "its rate in each release"],
    [`canary ${BAD_RELEASE.release}`, "the verdict that stopped it"],
    [`promote ${id}`, `its cases, as datasets/${id}.jsonl`],
    [`dispatch ${id} --dry-run`, "the brief for a coding agent"],
    ["discover --all", "the traffic's failures, grouped by cause"],
    ["init", "start with your own agent"],
  ];
  printTable(
    commands.map(([command, text]) => [`${invocation()} ${command}`, { text: `# ${text}`, style: "dim" }]),
    { indent: "   " },
  );
  print("\nThe web interface is at ", { text: `${url}/`, style: "bold" });
  print({ text: "Ctrl-C stops the demo and deletes its data.", style: "dim" });
}
