/** A group of failures as a signal. */
import type { FailureGroup } from "../../schemas/api/discovery.js";
import { GAP } from "../../text/quoted-text.js";
import { normaliseMessage } from "../../text/signature.js";
import { commonSentence, errorCodeOf } from "../error-text.js";
import { type CallFailure, type Complaint, oneLine } from "../failures.js";
import { draftText, idFor, judgeOf, type Proposal, quoted } from "./file.js";

export type GroupDraft = Pick<FailureGroup, "title" | "draft">;

const TITLE_LENGTH = 120;

export function groupDraft(groupId: string, proposal: Proposal): GroupDraft {
  const id = idFor(proposal.name, groupId.slice(0, 4));
  return { title: proposal.name, draft: { id, yaml: draftText({ id, ...proposal }, proposal.advice) } };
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

/** With the words around the code where all the errors share them, since the same number may stand elsewhere. */
function codeCondition(failures: [CallFailure, ...CallFailure[]]): string[] {
  const found = errorCodeOf(failures[0].text);
  if (!found) return [];
  const words = failures.every(({ text }) => text.includes(found.words)) ? found.words : found.code;
  const pattern = words.replace(/[^\w :="'-]/g, "\\$&").replace(/^(?=\w)|(?<=\w)$/g, "\\b");
  return [`c.error.matches(${quoted(pattern)})`];
}

export function failureProposal(failures: [CallFailure, ...CallFailure[]]): Proposal {
  const [{ tool, text }] = failures;
  const isTool = tool === undefined ? [] : [`c.name == ${quoted(tool)}`];
  const phrases = sharedPhrases(normaliseMessage(text), failures).map((one) => `c.error.contains(${quoted(one)})`);
  const conditions = [...isTool, "c.failed", ...(text ? [...phrases, ...codeCondition(failures)] : ['c.error == ""'])];
  const subject = tool === undefined ? "A model call" : `The tool ${oneLine(tool, TITLE_LENGTH)}`;
  const sentence = commonSentence(failures.map((failure) => failure.text));
  const code = errorCodeOf(text)?.code ?? "";
  const message = sentence.includes(code) ? sentence : `${code} ${sentence}`;
  return {
    name: oneLine(`${tool ?? "model"}: ${message || "no error message"}`, TITLE_LENGTH),
    definition: `${subject} fails with ${message ? `an error such as: ${message}` : "no error message."}`,
    scope: isTool[0] && `toolCalls.exists(c, ${isTool[0]})`,
    detector: { rule: `${tool === undefined ? "modelCalls" : "toolCalls"}.filter(c, ${conditions.join(" && ")})` },
    advice: "Say in the definition what the agent does wrong, and name an owner.",
  };
}

const QUOTE_LENGTH = 200;

/** Only a judge can tell a failure of meaning. `complaints[0]` is the most typical. */
export function complaintProposal(complaints: Complaint[]): Proposal {
  const requests = [...new Set(complaints.map(({ text, gist }) => oneLine(text || gist, QUOTE_LENGTH)))].slice(0, 3);
  const rubric = [
    "The user asks for something like the requests quoted below, and the agent does not handle it well.",
    ...requests.map((request) => `- ${quoted(request)}`),
  ].join("\n");
  return {
    name: oneLine(requests[0] ?? "", TITLE_LENGTH),
    definition: "The agent handles this kind of request badly.",
    detector: judgeOf(rubric),
    advice: "Read the group's sessions, then replace the users' words below with what the agent does wrong.",
  };
}
