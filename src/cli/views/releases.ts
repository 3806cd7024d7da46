import type { RouteReply } from "../../schemas/api/index.js";
import type { Canary, CanaryVerdict } from "../../schemas/api/releases.js";
import { hoursText, limitText, needsText, ratioText, sideText, summaryText } from "../../text/canary.js";
import { count, counted } from "../../text/figures.js";
import { type Cell, clip, print, printHeading, printTable, printWarnings, type Style } from "../output.js";
import { when } from "./words.js";

const STYLES: Record<CanaryVerdict, Style> = { pass: "green", worse: "red", undecided: "yellow" };
const verdictCell = (verdict: CanaryVerdict): Cell => ({ text: verdict, style: STYLES[verdict] });

export function canaryTable({ release, against, margin, signals }: Canary, indent = ""): void {
  const rows = signals.map((signal) => [
    signal.id,
    verdictCell(signal.verdict),
    sideText(signal, "canary"),
    sideText(signal, "other"),
    ratioText(signal),
    limitText(signal, margin),
    needsText(signal),
  ]);
  const needs = rows.some((row) => row.at(-1)) ? ["NEEDS"] : [];
  const head = ["SIGNAL", "VERDICT", clip(release, 24), clip(against ?? "", 24), "RATIO", "LIMIT", ...needs];
  printTable(rows, { head, indent });
}

export function viewCanary(canary: Canary): void {
  const { release, against, service, environment, sessions, hours, outOfScope } = canary;
  if (hours.length) {
    const place = `${service ? `, of ${service}` : ""}${environment ? ` in ${environment}` : ""}`;
    print({ text: `${release} against ${against}${place}`, style: "bold" });
    print(`${count(sessions.canary)} and ${count(sessions.other)} sessions, over ${hoursText(hours)}\n`);
    canaryTable(canary);
    if (outOfScope.length) print({ text: `Out of scope here: ${outOfScope.join(", ")}`, style: "dim" });
    for (const { id, samples } of canary.signals.filter((signal) => signal.samples.length)) {
      printHeading(`${id} on ${release}`);
      printTable(samples.map(({ sessionId, summary }) => [sessionId, clip(summary, 100)]));
    }
    print();
  }
  printWarnings(canary.notes);
  print("Verdict: ", verdictCell(canary.verdict), `; ${summaryText(canary)}`);
}

export function viewReleases({ services }: RouteReply<"listReleases">): void {
  if (!services.length) print("No session has been evaluated in this window.");
  for (const { service, releases, older, unlabelled } of services) {
    printHeading(service || "(no service)");
    const rows = releases.map(({ release, environments, sessions, ran }) => [
      release,
      environments.filter(Boolean).join(", "),
      count(sessions),
      when(ran.from),
      when(ran.to),
    ]);
    if (rows.length) printTable(rows, { head: ["RELEASE", "ENVIRONMENTS", "SESSIONS", "FROM", "TO"] });
    if (older) print({ text: `${counted(older, "older release")} left out. Raise --limit for more.`, style: "dim" });
    if (unlabelled) print(`${counted(unlabelled, "session")} with no release. Set the attribute service.version.`);
  }
}
