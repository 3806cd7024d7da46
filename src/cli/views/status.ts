import { type Gap, NOTABLE_SHARE, type Status } from "../../schemas/api/status.js";
import { count, counted, percent } from "../../text/figures.js";
import { print, printTable } from "../output.js";
import { when } from "./words.js";

const GAP_NAMES: Record<Gap["field"], string> = {
  sessionId: "No session id",
  userId: "No user",
  release: "No release",
  content: "No content",
};

function emptyRows({ emptySessions: { total, from, counted: areCounted, spans, scopes }, window }: Status): string[][] {
  const list = (names: typeof spans): string =>
    names.map(({ name, sessions }) => `${name} (${count(sessions)})`).join(", ");
  const since = from > window.from ? ` since ${when(from)}` : "";
  const rows = [
    ["No agent step", `${counted(total, "session")}${since}, ${areCounted ? "counted above" : "in no count"}`],
    ["  Spans", list(spans)],
    ["  Scopes", list(scopes)],
  ];
  return total ? rows.filter(([, text]) => text) : [];
}

function printIntake(status: Status): void {
  const { spans, logs, dialects, lastReceivedAt, sessions, backlog, stream, jobs } = status;
  const waiting = [
    `${counted(backlog.queued, "session")} queued, ${count(backlog.due)} due`,
    `${count(backlog.judge)} waiting for a judge`,
    ...(stream && !stream.problem ? [`${counted(stream.records, "record")} in Kafka`] : []),
  ];
  printTable([
    [
      "Spans",
      `${count(spans.accepted)} accepted, ${count(spans.rejected)} rejected${lastReceivedAt ? `; last at ${when(lastReceivedAt)}` : ""}`,
    ],
    ["Log records", `${count(logs.accepted)} accepted, ${count(logs.dropped)} dropped as no event of an agent`],
    ["Dialects", dialects.map((dialect) => `${dialect.name} (${count(dialect.spans)})`).join(", ") || "none seen"],
    ["Backlog", waiting.join("; ")],
    ["Last succeeded", jobs.map(({ name, lastSucceededAt: at }) => `${name} ${at ? when(at) : "never"}`).join("; ")],
    ["Sessions", `${count(sessions.total)} evaluated, ${count(sessions.partial)} partial`],
    ...sessions.missing.flatMap(({ field, sessions: lacking, share, fix }) => {
      if (share === null) return [];
      return [
        [
          `  ${GAP_NAMES[field]}`,
          `${percent(share)} (${count(lacking)})${lacking && share < NOTABLE_SHARE ? `. ${fix}` : ""}`,
        ],
      ];
    }),
    ...emptyRows(status),
  ]);
}

function printFunnels({ signals }: Status): void {
  const rows = signals.map(({ id, sessions: { seen, eligible, notSampled, pending, errors, evaluated, matched } }) => [
    id,
    ...[seen, eligible, notSampled, pending, errors, evaluated, matched].map(count),
  ]);
  print();
  printTable(rows, {
    head: ["Signal", "Seen", "In scope", "Not sampled", "Pending", "Errors", "Evaluated", "Matched"],
  });
  for (const { id, note, needsAttention } of signals) {
    if (note && !needsAttention) print({ text: `${id}: ${note}`, style: "dim" });
  }
}

export function printStatus(status: Status): void {
  print({ text: `Since ${when(status.window.from)}`, style: "bold" });
  printIntake(status);
  if (status.signals.length) printFunnels(status);
  print();
  for (const finding of status.findings) print({ text: "! ", style: "yellow" }, finding);
  if (!status.findings.length) print({ text: "Nothing needs attention.", style: "green" });
}
