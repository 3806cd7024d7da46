/** A page in words, for every channel to lay out in its own way. */
import type { Page } from "../schemas/api/alerts.js";
import { interval, percent, share } from "../schemas/figures.js";

export function factsOf({
  signal,
  evidence,
  concentration,
  reopened,
  warnings,
}: Page): [label: string, text: string][] {
  const facts: [string, string][] = [];
  if (evidence?.rate) facts.push(["Rate", `${share(evidence)} sessions, 95% interval ${interval(evidence.rate)}`]);
  if (evidence) facts.push(["Baseline", evidence.baselineRate === null ? "none yet" : percent(evidence.baselineRate)]);
  if (concentration) {
    const slice = concentration.key === null ? `no ${concentration.by}` : `${concentration.by} ${concentration.key}`;
    facts.push(["Concentrated in", `${slice}: ${share(concentration)}, against ${share(concentration.rest)}`]);
  }
  if (reopened) facts.push(["Incident", "reopened: it fired again within the cooldown"]);
  if (warnings.length) facts.push(["Warning", warnings.join(" ")]);
  const sampling = signal.sampling < 1 ? `on a ${percent(signal.sampling)} sample` : "on every session in scope";
  return [
    ...facts,
    ["Owner", signal.owner || "nobody"],
    ["Severity", `${signal.severity}, ${signal.priority} priority`],
    ["Detector", `version ${signal.detectorVersion}, ${sampling}`],
  ];
}

export function pageText(page: Page): string {
  return [
    page.title,
    page.reason,
    `Definition: ${page.signal.definition}`,
    ...factsOf(page).map(([label, text]) => `${label}: ${text}`),
    `Signal: ${page.signal.url}`,
    ...page.sessions.map((session) => `Session: ${session.url}`),
  ].join("\n");
}

/** At most `limit` UTF-16 units, and never half a character. */
export function shorten(text: string, limit: number): string {
  const whole = text.toWellFormed();
  return whole.length <= limit ? whole : `${whole.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
