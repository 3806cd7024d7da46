import type { Page } from "../../schemas/api/alerts.js";
import { opensTrouble } from "../../signal-store/pages/pages.js";
import { factsOf, shorten, summaryOf } from "../page-text.js";
import type { Send } from "./channel.js";
import { postJson } from "./http.js";

function triggerOf(page: Page): object {
  const { signal } = page;
  const facts = factsOf(page).map(([label, text]) => [label, shorten(text, 2000)]);
  return {
    event_action: "trigger",
    client: "Signals",
    client_url: signal.url,
    links: [
      { href: signal.url, text: "Open the signal" },
      ...page.sessions.map((session, index) => ({ href: session.url, text: `Session ${index + 1}` })),
    ],
    payload: {
      summary: shorten(summaryOf(page), 1024),
      source: new URL(signal.url).host,
      severity: signal.severity,
      timestamp: page.at,
      component: signal.id,
      group: signal.owner || undefined,
      class: page.type,
      custom_details: { Definition: signal.definition.toWellFormed(), ...Object.fromEntries(facts) },
    },
  };
}

export const pagerduty: Send<{ url: string; routingKey: string }> = async ({ url, routingKey }, page, { signal }) => {
  const post = (event: object): Promise<void> =>
    postJson({ url, body: JSON.stringify({ routing_key: routingKey, dedup_key: page.dedupKey, ...event }), signal });
  if (opensTrouble(page)) await post(triggerOf(page));
  // Nothing else would ever close a test's alert.
  if (!opensTrouble(page) || page.type === "test") await post({ event_action: "resolve" });
};
