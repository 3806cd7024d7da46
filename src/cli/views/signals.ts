import type { RouteReply } from "../../schemas/api/index.js";
import type { Comparison, Tally } from "../../schemas/api/measures.js";
import type { SignalDetail, SignalSummary } from "../../schemas/api/signals.js";
import { hoursText } from "../../text/canary.js";
import { count, counted, dollars, interval, percent, share, sliceName } from "../../text/figures.js";
import { amount, spread } from "../../text/metric.js";
import { clip, print, printTable, printWarnings } from "../output.js";
import { correctedText } from "./alignment.js";
import { sparkline } from "./sparkline.js";
import { measureRows, sampledNote, stateCell, when } from "./words.js";

const outOf = ({ affected, eligible }: SignalSummary["users"], inSample = eligible): string =>
  `${count(affected)} of ${count(inSample)}`;
const tallyCells = (tally: Tally): string[] => [share(tally), tally.rate ? interval(tally.rate) : ""];

function measureCell({
  sessions,
  sampling,
  correctedRate,
  estimatedMatched,
  metric,
  metricUnit,
}: SignalSummary): string {
  if (metric) return spread(metric, metricUnit);
  const rate = correctedRate
    ? `${percent(correctedRate.value)} corrected, from ${count(sessions.matched)} of ${count(sessions.evaluated)}`
    : share(sessions);
  return rate + sampledNote(sampling) + (estimatedMatched ? `, about ${count(estimatedMatched.value)} in all` : "");
}

function troubleLine({ trouble }: SignalSummary): string | null {
  if (!trouble) return null;
  const where =
    trouble.concentration && !trouble.slice ? ` It is concentrated in ${sliceName(trouble.concentration)}.` : "";
  return `${trouble.reason}${where}${trouble.delivery === "held" ? " Its page is held back." : ""}`;
}

export function viewList({ signals }: RouteReply<"listSignals">, isFiltered: boolean): void {
  const [first] = signals;
  if (!first) {
    const help = "`signals init` writes starter signals, and `signals apply` loads them.";
    print(isFiltered ? "No signal has that state or owner." : `No signals. ${help}`);
    return;
  }
  const rows = signals.map((signal) => [
    signal.id,
    stateCell(signal.state),
    signal.priority,
    signal.owner,
    measureCell(signal),
    sparkline(signal, 12).bars,
    signal.metric ? "" : outOf(signal.users, signal.sample?.users),
    signal.metric ? "" : when(signal.lastSeenAt),
  ]);
  printTable(rows, {
    head: ["SIGNAL", "STATE", "PRIORITY", "OWNER", "SESSIONS MATCHED", "TREND", "USERS", "LAST SEEN"],
  });
  print({ text: `Window: ${when(first.window.from)} to ${when(first.window.to)}`, style: "dim" });
  for (const signal of signals)
    if (signal.trouble) print({ text: signal.id, style: "red" }, `: ${troubleLine(signal)}`);
  for (const { id, state, awaitedRelease, caveats, sessions } of signals) {
    if (state !== "ignored" && sessions.evaluated) printWarnings(caveats.map((caveat) => `${id}: ${caveat}`));
    if (awaitedRelease) printWarnings([`${id} is resolved in ${awaitedRelease}, which has not reached production.`]);
  }
  if (signals.every(({ sessions }) => sessions.seen === 0)) {
    print(
      "No session is evaluated yet. `signals flush` skips the quiet period, and `signals status` shows what arrived.",
    );
  }
}

function factsOf(signal: SignalDetail): string[][] {
  const { window, concentration: slice, mutedUntil, costUsd, sample, metric, metricUnit } = signal;
  const { bars, peak } = sparkline(signal, 60);
  const impact = `${counted(signal.occurrences, "occurrence")}, ${outOf(signal.traces, sample?.traces)} traces, ${outOf(signal.users, sample?.users)} users`;
  const optional = {
    Trouble: troubleLine(signal),
    Trend:
      bars &&
      `${bars}  (peak ${metric ? `median ${amount(peak, metricUnit)}` : percent(peak)}${bars.includes("|") ? "; | marks another detector version" : ""})`,
    Concentrated: slice && `${slice.by} ${slice.key ?? "(unlabelled)"}: ${share(slice)}, against ${share(slice.rest)}`,
    Cost:
      costUsd > 0 &&
      `${dollars(costUsd)} in matched sessions, of ${dollars(sample?.costUsd ?? signal.eligibleCostUsd)}`,
    Seen: signal.firstSeenAt && `first ${when(signal.firstSeenAt)}, last ${when(signal.lastSeenAt)}`,
    Muted: mutedUntil && `until ${when(mutedUntil)}`,
    Examples: signal.representativeSessions.join(", "),
    Tags: signal.tags.join(", "),
    Links: signal.links.map(({ kind, title = kind, url }) => `${title} ${url}`).join(", "),
  };
  return [
    ["Owner", `${signal.owner || "nobody"}; priority ${signal.priority}, severity ${signal.severity}`],
    ["Detector", `${signal.detectorKind}, version ${signal.detectorVersion}`],
    ["Window", `${when(window.from)} to ${when(window.to)}`],
    ...measureRows(signal),
    ...(signal.alignment ? [["Corrected", correctedText(signal.alignment)]] : []),
    ...(metric ? [] : [[signal.sampling < 1 ? "Impact in the sample" : "Impact", impact]]),
    ...Object.entries(optional).flatMap(([name, text]) => (text ? [[name, text]] : [])),
  ];
}

const HISTORY_LINES = 10;

export function viewSignal(signal: SignalDetail): void {
  print({ text: signal.name, style: "bold" }, `  (${signal.id}, `, stateCell(signal.state), ")");
  print(signal.definition, "\n");
  printTable(factsOf(signal));
  if (signal.slices.length) {
    print();
    const rows = signal.slices.map(({ key, metric, ...slice }) => [
      clip(key ?? "(unlabelled)", 60),
      ...(metric
        ? [
            count(slice.evaluated),
            ...[metric.p50, metric.p95, metric.mean].map((value) => amount(value, signal.metricUnit)),
          ]
        : tallyCells(slice)),
    ]);
    const head = signal.metric
      ? ["SESSIONS", "MEDIAN", "95TH PERCENTILE", "MEAN"]
      : ["SESSIONS MATCHED", "95% INTERVAL"];
    printTable(rows, { head: [signal.by.toUpperCase(), ...head] });
    if (signal.unlabelledShare) print(`${percent(signal.unlabelledShare)} of evaluated sessions have no ${signal.by}.`);
  }
  print();
  const history = signal.history.slice(-HISTORY_LINES).map(({ at, actor, note }) => [when(at), actor, note]);
  printTable(history, { head: ["WHEN", "WHO", "WHAT"] });
  printWarnings([...signal.caveats, ...signal.warnings]);
}

export function viewOccurrences({ occurrences, nextCursor }: RouteReply<"listOccurrences">): void {
  if (!occurrences.length) {
    print("No occurrences in this window.");
    return;
  }
  const rows = occurrences.map(({ at, sessionId, release, summary, reason }) => [
    when(at),
    sessionId,
    release,
    clip(reason || summary, 100),
  ]);
  printTable(rows, { head: ["WHEN", "SESSION", "RELEASE", "EVIDENCE"] });
  if (nextCursor) print(`For the next page, add --cursor ${nextCursor}`);
}

const points = (value: number): string => `${value > 0 ? "+" : ""}${(value * 100).toFixed(1)}`;

export function viewComparison(comparison: Comparison): void {
  const { before, after, difference, verdict, detectorVersion, sampling, service, sameHours, hours } = comparison;
  const rows = [before, after].map((side) => [side.label, ...tallyCells(side)]);
  printTable(rows, { head: ["", "SESSIONS MATCHED", "95% INTERVAL"] });
  const used = `${hoursText(hours)}, ${sameHours ? "in which both ran" : "which are not the same for both"}`;
  if (hours.length) print({ text: `${service ? `In ${service}, over` : "Over"} ${used}.`, style: "dim" });
  printWarnings(comparison.notes);
  const change = difference
    ? `${points(difference.value)} points (95% interval ${points(difference.low)} to ${points(difference.high)})`
    : "one side has nothing evaluated";
  const style = verdict === "better" ? "green" : verdict === "worse" ? "red" : "yellow";
  print(
    "\nVerdict: ",
    { text: verdict, style },
    `; ${change}. Detector version ${detectorVersion}${sampledNote(sampling)}.`,
  );
}
