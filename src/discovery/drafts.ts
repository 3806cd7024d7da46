/** Signal files for a person to review. */
import { Document } from "yaml";
import type { FailureGroup } from "../schemas/api/discovery.js";
import { GAP } from "../text/quoted-text.js";
import { normaliseMessage } from "../text/signature.js";
import { type CallFailure, type Complaint, oneLine } from "./failures.js";

export type Draft = Pick<FailureGroup, "title" | "draft">;

const TITLE_LENGTH = 120;
const WORDS_IN_ID = 7;

function draftOf(groupId: string, title: string, advice: string, fields: object): Draft {
  const words = title.toLowerCase().match(/[a-z]{2,12}/g) ?? [];
  const id = [...words.slice(0, WORDS_IN_ID), groupId.slice(0, 4)].join("-");
  const document = new Document({ id, name: title, ...fields });
  document.commentBefore = ` A draft. ${advice}`;
  return { title, draft: { id, yaml: document.toString({ lineWidth: 0 }) } };
}

/** What stands for a varying part in a normalised message. */
const PLACEHOLDER = new RegExp(`"?${GAP}"?|EMAIL|ID(?![a-z])|N(?![a-z])`);
const MAX_PHRASES = 4;

/** The longest stretches of the normalised message that every error holds word for word, in their order. */
function sharedPhrases(normalised: string, failures: CallFailure[]): string[] {
  const isShared = (phrase: string): boolean => failures.every(({ text }) => text.includes(phrase));
  const phrases = normalised
    .split(PLACEHOLDER)
    .map((phrase) => phrase.replace(/^[\s\p{P}]+|[\s\p{P}\p{S}]+$/gu, ""))
    // Normalising also unwraps JSON and joins lines, so a stretch may hold only word by word.
    .flatMap((phrase) => (isShared(phrase) ? phrase : phrase.split(" ").filter(isShared)))
    .filter((phrase) => phrase.length >= 3);
  const longest = new Set(phrases.toSorted((a, b) => b.length - a.length).slice(0, MAX_PHRASES));
  return [...new Set(phrases)].filter((phrase) => longest.has(phrase));
}

/** CEL reads JSON's string syntax. */
const quoted = (text: string): string => JSON.stringify(text);

export function ruleDraft(groupId: string, failures: [CallFailure, ...CallFailure[]]): Draft {
  const [{ tool, text }] = failures;
  const message = normaliseMessage(text);
  const isTool = tool === undefined ? [] : [`c.name == ${quoted(tool)}`];
  const phrases = sharedPhrases(message, failures).map((phrase) => `c.error.contains(${quoted(phrase)})`);
  const conditions = [...isTool, "c.failed", ...(text ? phrases : ['c.error == ""'])].join(" && ");
  const subject = tool === undefined ? "A model call" : `The tool ${oneLine(tool, TITLE_LENGTH)}`;
  const title = oneLine(`${tool ?? "model"}: ${message.replace(/^Error: /, "") || "no error message"}`, TITLE_LENGTH);
  return draftOf(groupId, title, "Say in the definition what the agent does wrong, and name an owner.", {
    definition: `${subject} fails with ${message ? `an error such as: ${message}` : "no error message."}`,
    ...(isTool.length && { scope: `toolCalls.exists(c, ${isTool[0]})` }),
    detector: { rule: `${tool === undefined ? "modelCalls" : "toolCalls"}.filter(c, ${conditions})` },
  });
}

const QUOTE_LENGTH = 200;

/** Only a judge can tell a failure of meaning, so the draft starts with a budget. `complaints[0]` is the most typical. */
export function judgeDraft(groupId: string, complaints: Complaint[]): Draft {
  const requests = [...new Set(complaints.map(({ text, gist }) => oneLine(text || gist, QUOTE_LENGTH)))].slice(0, 3);
  const rubric = [
    "The user asks for something like the requests quoted below, and the agent does not handle it well.",
    ...requests.map((request) => `- ${quoted(request)}`),
  ].join("\n");
  const advice = "Read the group's sessions, then replace the users' words below with what the agent does wrong.";
  return draftOf(groupId, oneLine(requests[0] ?? "", TITLE_LENGTH), advice, {
    definition: "The agent handles this kind of request badly.",
    detector: { judge: { rubric, dailyBudgetUsd: 1 } },
  });
}
