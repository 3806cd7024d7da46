import type { Page } from "../../schemas/api/alerts.js";
import type { DigestText } from "../../text/digest.js";
import { factsOf, groupEntryOf, groupTitleOf, shorten, summaryOf } from "../page-text.js";
import type { Send } from "./channel.js";
import { postJson } from "./http.js";

/** Slack measures text after escaping, and a cut must not leave half an entity. */
function escaped(text: string, limit: number): string {
  const safe = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return shorten(safe, limit).replace(/&[a-z]{0,3}…$/, "…");
}

/** Plain text, so that users' words are never formatting, a link or a mention. */
const plain = (text: string, limit: number): object => ({
  type: "plain_text",
  text: escaped(text, limit),
  emoji: false,
});

const link = (url: string, label: string): string => `<${escaped(url.replaceAll("|", "%7C"), 600)}|${label}>`;

function linksOf({ signal, sessions }: Page): object {
  const links = [
    link(signal.url, "Open the signal"),
    ...sessions.map((session, index) => link(session.url, `Session ${index + 1}`)),
  ];
  return { type: "context", elements: [{ type: "mrkdwn", verbatim: true, text: links.join(" · ") }] };
}

const FIELDS_PER_SECTION = 10;

function messageOf(page: Page): object {
  const fields = factsOf(page).map(([label, text]) => plain(`${label}: ${text}`, 2000));
  const sections = [fields.slice(0, FIELDS_PER_SECTION), fields.slice(FIELDS_PER_SECTION)].filter(
    (some) => some.length,
  );
  return {
    text: escaped(summaryOf(page), 4000),
    mrkdwn: false,
    blocks: [
      { type: "header", text: plain(page.title, 150) },
      { type: "section", text: plain(page.reason || page.title, 3000) },
      ...sections.map((some) => ({ type: "section", fields: some })),
      { type: "section", text: plain(page.signal.definition, 3000) },
      linksOf(page),
    ],
  };
}

/** A message has 50 blocks at most, and each page that is shown in full takes two. */
const FULL_PAGES = 20;

export function postGroupToSlack({ url }: { url: string }, pages: Page[], signal: AbortSignal): Promise<void> {
  const title = groupTitleOf(pages);
  const rest = pages.slice(FULL_PAGES).map((page) => shorten(page.title, 80));
  const blocks = pages
    .slice(0, FULL_PAGES)
    .flatMap((page) => [{ type: "section", text: plain(groupEntryOf(page), 3000) }, linksOf(page)]);
  const message = {
    text: escaped(`${title}: ${pages.map((page) => page.signal.name).join(", ")}`, 4000),
    mrkdwn: false,
    blocks: [
      { type: "header", text: plain(title, 150) },
      ...blocks,
      ...(rest.length ? [{ type: "section", text: plain(`And ${rest.length} more:\n${rest.join("\n")}`, 3000) }] : []),
    ],
  };
  return postJson({ url, body: JSON.stringify(message), signal });
}

export const slack: Send<{ url: string }> = ({ url }, page, { signal }) =>
  postJson({ url, body: JSON.stringify(messageOf(page)), signal });

/** With lines of this length, that many fit in the 3,000 characters of a section. */
const DIGEST_LINES = 12;
const DIGEST_LINE_CHARS = 230;

export function postDigestToSlack(
  { url }: { url: string },
  { title, sections, summary, url: home }: DigestText & { url: string },
  signal: AbortSignal,
): Promise<void> {
  const blocks = sections.flatMap(({ heading, lines }) => {
    const shown = lines.slice(0, DIGEST_LINES).map((line) => `• ${shorten(line, DIGEST_LINE_CHARS)}`);
    if (lines.length > shown.length) shown.push(`And ${lines.length - shown.length} more.`);
    return [
      { type: "header", text: plain(heading, 150) },
      { type: "section", text: plain(shown.join("\n"), 3000) },
    ];
  });
  const message = {
    text: escaped(title, 4000),
    mrkdwn: false,
    blocks: [
      { type: "section", text: plain(title, 3000) },
      ...blocks,
      { type: "section", text: plain(summary, 3000) },
      { type: "context", elements: [{ type: "mrkdwn", verbatim: true, text: link(home, "Open Signals") }] },
    ],
  };
  return postJson({ url, body: JSON.stringify(message), signal });
}
