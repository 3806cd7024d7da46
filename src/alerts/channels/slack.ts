import type { Page } from "../../schemas/api/alerts.js";
import { factsOf, shorten } from "../page-text.js";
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

function messageOf(page: Page): object {
  const links = [
    link(page.signal.url, "Open the signal"),
    ...page.sessions.map((session, index) => link(session.url, `Session ${index + 1}`)),
  ];
  return {
    text: escaped(`${page.title}. ${page.reason}`, 4000),
    mrkdwn: false,
    blocks: [
      { type: "header", text: plain(page.title, 150) },
      { type: "section", text: plain(page.reason || page.title, 3000) },
      { type: "section", fields: factsOf(page).map(([label, text]) => plain(`${label}: ${text}`, 2000)) },
      { type: "section", text: plain(page.signal.definition, 3000) },
      { type: "context", elements: [{ type: "mrkdwn", verbatim: true, text: links.join(" · ") }] },
    ],
  };
}

export const slack: Send<{ url: string }> = ({ url }, page, { signal }) =>
  postJson({ url, body: JSON.stringify(messageOf(page)), signal });
