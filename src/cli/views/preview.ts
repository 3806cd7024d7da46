import type { Preview } from "../../schemas/api/changes.js";
import { count, counted, judgeCost } from "../../text/figures.js";
import { clip, print, printTable } from "../output.js";
import { measureRows, when } from "./words.js";

function viewSamples(heading: string, total: number, samples: Preview["samples"], width = 110): void {
  if (!total) return;
  print({
    text: `\n${heading}${total > samples.length ? ` (${samples.length} of ${count(total)})` : ""}`,
    style: "bold",
  });
  const rows = samples.map(({ sessionId, summary }) => [sessionId, clip(summary, width)]);
  printTable(rows, { indent: "  " });
}

export function viewPreview(preview: Preview): void {
  const { sessions, live, window, chosen, judge } = preview;
  const extent = preview.limited ? "the newest sessions (raise --limit for more)" : "all stored sessions";
  const comparison = live?.compared
    ? `gains ${count(live.gained.count)} and loses ${count(live.lost.count)}, of ${counted(live.compared, "session")} that both decided`
    : "it has decided none of these sessions";
  printTable([
    ["Preview", `${preview.id}, on ${extent} since ${when(window.from)}; nothing was saved`],
    ...measureRows(preview),
    ...(preview.metric ? [] : [["Occurrences", count(preview.occurrences)]]),
    ...(live ? [[`Against v${live.detectorVersion}`, comparison]] : []),
    ...(chosen
      ? [["Named sessions", `${count(chosen.sessions.matched)} of ${count(chosen.sessions.seen)} match`]]
      : []),
    ...(judge ? [["Judge", judgeCost(judge)]] : []),
  ]);
  if (preview.metric) viewSamples("Highest", preview.samples.length, preview.samples);
  viewSamples("Matches", sessions.matched, preview.samples);
  if (chosen) viewSamples("Named, and not matched", chosen.missed.length, chosen.missed);
  if (live) viewSamples("Gained", live.gained.count, live.gained.samples);
  if (live) viewSamples("Lost", live.lost.count, live.lost.samples);
  // Most errors share a cause, whose end says what to do.
  const causes = new Map(preview.errors.map((error) => [error.summary, error]));
  viewSamples("Errors", sessions.errors, [...causes.values()], 500);
}
