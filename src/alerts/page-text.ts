/** A page in words, for every channel to lay out in its own way. */
import type { Page } from "../schemas/api/alerts.js";
import { interval, percent, share, utcMinute } from "../text/figures.js";

type Fact = [label: string, text: string];

/** The reason of an incident states its rate and baseline already. That of a single occurrence does not. */
function rateFacts({ evidence, incidentId }: Page): Fact[] {
  if (!evidence?.rate) return [];
  if (incidentId !== null) return [["95% interval", interval(evidence.rate)]];
  return [
    ["Rate", `${share(evidence)} since ${utcMinute(evidence.from)}, 95% interval ${interval(evidence.rate)}`],
    ["Baseline", "0%, as it was fixed"],
  ];
}

export function factsOf(page: Page): Fact[] {
  const { signal, concentration, reopened, warnings } = page;
  const facts = rateFacts(page);
  if (concentration) {
    const slice = concentration.key === null ? `no ${concentration.by}` : `${concentration.by} ${concentration.key}`;
    facts.push([
      "Concentrated in",
      `${slice}: ${share(concentration)}, against ${share(concentration.rest)} elsewhere`,
    ]);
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
    ...factsOf(page).map(([label, text]) => `${label}: ${text}`),
    `Definition: ${page.signal.definition}`,
    `Signal: ${page.signal.url}`,
    ...page.sessions.map((session) => `Session: ${session.url}`),
  ].join("\n");
}

/** At most `limit` UTF-16 units, and never half a character. */
export function shorten(text: string, limit: number): string {
  const whole = text.toWellFormed();
  return whole.length <= limit ? whole : `${whole.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
