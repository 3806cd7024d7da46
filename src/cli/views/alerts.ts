import type { AlertState, Backtest, ChannelTest, Delivery, SentPage } from "../../schemas/api/alerts.js";
import type { AlertPolicy } from "../../schemas/signal.js";
import { counted, percent, share, sliceName } from "../../text/figures.js";
import { type Cell, print, printTable, printWarnings, type Style } from "../output.js";
import { sampledNote, when } from "./words.js";

function policyLine(policy: AlertPolicy): string {
  const ceiling = policy.above === undefined ? "" : `, above ${percent(policy.above)}`;
  return (
    `shift ${policy.shift}, falseAlarmEvery ${policy.falseAlarmEvery}${ceiling}, minSessions ${policy.minSessions}, ` +
    `for ${policy.for}, keepFiringFor ${policy.keepFiringFor}, cooldown ${policy.cooldown}`
  );
}

/** A metric is watched as the share of sessions above a level. */
const aboveNote = (above: number | undefined): string => (above === undefined ? "" : ` of sessions above ${above}`);

function baselineLine({ sensitivity }: Pick<AlertState, "sensitivity">, above: number | undefined): string {
  const { phase, baselineRate, baselineDays, pattern, dispersion } = sensitivity;
  const usual = `${percent(baselineRate ?? 0)}${aboveNote(above)}`;
  if (phase !== "ready") return baselineRate === null ? phase : `${phase}, ${usual} so far`;
  const spread = `dispersion ${dispersion?.toFixed(1)}`;
  return `${usual} over ${counted(baselineDays, "day")}, ${pattern} pattern, ${spread}`;
}

const STATUS_STYLES: Record<AlertState["status"], Style> = { quiet: "green", pending: "yellow", firing: "red" };

export function showAlert(alert: AlertState): void {
  print({ text: alert.id, style: "bold" }, "  ", { text: alert.status, style: STATUS_STYLES[alert.status] });
  const rows: (Cell[] | null)[] = [
    ["Evidence", `${alert.evidence.toFixed(2)} for a rise, where 1 is enough to fire`],
    [
      "Watches",
      alert.environments.map((name) => name || "sessions with no environment").join(", ") || "no traffic yet",
    ],
    ["Baseline", baselineLine(alert, alert.levels[0])],
    alert.baselineFrom ? ["Accepted", `the rate since ${when(alert.baselineFrom)}`] : null,
    ["Sensitivity", alert.sensitivity.note],
    ["Policy", policyLine(alert.policy)],
    ["Channels", alert.channels.join(", ") || "none"],
    alert.mutedUntil ? ["Muted", `until ${when(alert.mutedUntil)}`] : null,
    alert.blind ? ["Blind", { text: alert.blind.reason, style: "red" }] : null,
  ];
  printTable(rows.filter((row) => row !== null));
  for (const { note } of alert.mixShifts) print("\n", note);
  printWarnings(alert.warnings);
  if (!alert.incidents.length) return;
  print();
  const incidents = alert.incidents.slice(-10).reverse();
  printTable(
    incidents.map(({ openedAt, closedAt, reason }) => [when(openedAt), closedAt ? when(closedAt) : "open", reason]),
    { head: ["OPENED", "CLOSED", "WHY"] },
  );
}

export function showBacktest(result: Backtest, source = `detector version ${result.detectorVersion}`): void {
  const { window, incidents, sampling } = result;
  print({ text: result.id, style: "bold" }, `  ${source}`);
  printTable([
    ["Window", `${when(window.from)} to ${when(window.to)}`],
    ["Rate", share(result) + aboveNote(result.above) + sampledNote(sampling)],
    ["Baseline", baselineLine(result, result.above)],
    ["Policy", policyLine(result.policy)],
  ]);
  print();
  if (!result.evaluated) {
    print(`There are no verdicts to replay. If sessions are stored, run \`signals backfill ${result.id}\`.`);
    return;
  }
  print(incidents.length ? `It would have fired ${counted(incidents.length, "time")}.` : "It would not have fired.");
  const rows = incidents.map((incident) => [
    when(incident.openedAt),
    incident.closedAt ? when(incident.closedAt) : "still firing",
    when(incident.risingSince),
    share(incident) + aboveNote(incident.above),
    incident.baselineRate === null ? "the ceiling" : percent(incident.baselineRate),
    incident.slice ? `${incident.cause} on ${sliceName(incident.slice)}` : incident.cause,
  ]);
  if (rows.length) printTable(rows, { head: ["FIRED", "RECOVERED", "RISING SINCE", "RATE", "AGAINST", "CAUSE"] });
  if (result.sensitivity.tooLittleData) printWarnings([result.sensitivity.note]);
  else print(result.sensitivity.note);
}

function deliveryLine({ channel, state, attempts, error }: Delivery): Cell {
  const cause = error ? ` after ${counted(attempts, "attempt")}: ${error}` : "";
  return { text: `${channel}: ${state}${cause}`, style: error ? "red" : "dim" };
}

export function showPages({ pages }: { pages: SentPage[] }): void {
  if (!pages.length) print("There are no pages yet.");
  for (const [index, page] of pages.entries()) {
    if (index) print();
    print(when(page.at), "  ", { text: page.title, style: "bold" });
    for (const line of page.text.slice(page.title.length + 1).split("\n")) print("  ", line);
    for (const delivery of page.deliveries) print("  ", deliveryLine(delivery));
    if (!page.deliveries.length) print("  ", { text: "It went to no channel.", style: "dim" });
  }
}

export function showChannelTests({ results }: { results: ChannelTest[] }): void {
  printTable(
    results.map(({ channel, kind, error }): Cell[] => [
      channel,
      kind,
      error === null ? { text: "delivered", style: "green" } : { text: `failed: ${error}`, style: "red" },
    ]),
  );
}
