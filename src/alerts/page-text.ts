/** A page in words, for every channel to lay out in its own way. */
import type { Page } from "../schemas/api/alerts.js";
import { count, counted, interval, percent, share, sliceName, utcMinute } from "../text/figures.js";
import { amount } from "../text/metric.js";

type Fact = [label: string, text: string];

/** The reason of an incident states its rate and baseline already. That of a single occurrence does not. */
function rateFacts({ evidence, incidentId, metric, slice, concentration }: Page): Fact[] {
  if (!evidence?.rate) return [];
  if (metric) {
    const usual = evidence.baselineRate === null ? "" : `, against a baseline of ${percent(evidence.baselineRate)}`;
    return [[`Sessions above ${amount(metric.above, metric.unit)}`, `${share(evidence)}${usual}`]];
  }
  if (incidentId !== null) return [["95% interval", interval((slice && concentration?.rate) || evidence.rate)]];
  return [
    ["Rate", `${share(evidence)} since ${utcMinute(evidence.from)}, 95% interval ${interval(evidence.rate)}`],
    ["Baseline", "0%, as it was fixed"],
  ];
}

/** The slice and the rest add up to the evidence. Earlier traffic is named as such. */
function concentrationFacts({ concentration }: Page): Fact[] {
  if (!concentration) return [];
  const { rest, earlier } = concentration;
  const others = [
    ...(rest.evaluated ? [`${share(rest)} elsewhere`] : []),
    ...(earlier ? [`${share(earlier)} on other traffic in the week before`] : []),
  ];
  const against = others.length ? `, against ${others.join(", and ")}` : "";
  return [["Concentrated in", `${sliceName(concentration)}: ${share(concentration)}${against}`]];
}

function userFacts({ users }: Page): Fact[] {
  if (!users || !(users.affected || users.sessionsWithout)) return [];
  if (!users.affected) return [["Users", "unknown, as the sessions name none"]];
  const most =
    users.affected > 1 && users.mostOfOne > 1 ? `, one of them with ${count(users.mostOfOne)} of the sessions` : "";
  const unnamed = users.sessionsWithout ? `, and ${counted(users.sessionsWithout, "session")} with no user id` : "";
  return [["Users", `${counted(users.affected, "user")}${most}${unnamed}`]];
}

const listed = (names: string[]): string => names.map((name) => name || "not set").join(", ") || "none seen";

function placeFacts({ type, environments, services, cause, releases = [] }: Page): Fact[] {
  if (type === "test") return [];
  const facts: Fact[] = [
    ["Environment", listed(environments)],
    ["Service", listed(services)],
  ];
  return cause && releases.length ? [...facts, ["Release", listed(releases)]] : facts;
}

const troubleFacts = (page: Page): Fact[] => [
  ...rateFacts(page),
  ...concentrationFacts(page),
  ...userFacts(page),
  ...placeFacts(page),
];

export function factsOf(page: Page): Fact[] {
  const { signal, related, cause, reopened, warnings } = page;
  const facts = troubleFacts(page);
  if (cause && related.length) facts.push(["Same cause as", related.map(({ name }) => name).join(", ")]);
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

/** For a notification, which shows nothing else. */
export function summaryOf({ title, reason, environments, services }: Page): string {
  const place = [...services, ...environments].filter(Boolean).join(", ");
  return `${title}${place && ` (${place})`}. ${reason}`;
}

/** For pages with one cause. */
export function groupTitleOf(pages: Page[]): string {
  if (pages.every(({ type }) => type === "recovered"))
    return `${pages.length} signals that fired together have stopped`;
  const slices = new Set(pages.map(({ concentration }) => concentration && sliceName(concentration)));
  const [slice] = slices.size === 1 ? slices : [];
  return `${pages.length} signals fired together${slice ? ` on ${slice}` : ""}`;
}

export function groupEntryOf(page: Page): string {
  const { title, reason, signal, warnings } = page;
  const facts = troubleFacts(page).map(([label, text]) => `${label}: ${text}`);
  const owner = `Owner: ${signal.owner || "nobody"}, severity ${signal.severity}`;
  return [title, reason, [...facts, owner].join(" · "), ...warnings].join("\n");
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
