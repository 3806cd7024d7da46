/** One session as a signal. The draft holds no copy of the conversation, which an erasure could not reach. */
import type { Session } from "../../schemas/session.js";
import { callFailuresOf, oneLine } from "../failures.js";
import { judgeOf, type Proposal, quoted } from "./file.js";
import { failureProposal } from "./group.js";

const PHRASE_WORDS = 8;
const QUOTE_LENGTH = 200;

interface Source {
  sessionKey: string;
  session: Session;
  /** The step that shows the failure. Without it, a failed call does, or else the last answer. */
  seq: number | undefined;
  /** The model for a judge, if the server has judge settings. */
  judgeModel: string | undefined;
}

function toolProposal(name: string): Proposal {
  return {
    name: oneLine(`${name} is called wrongly`, QUOTE_LENGTH),
    definition: `The agent calls ${name} when it should not, or with wrong arguments.`,
    scope: `toolCalls.exists(c, c.name == ${quoted(name)})`,
    detector: { rule: `toolCalls.filter(c, c.name == ${quoted(name)})` },
    advice: "This matches every call of the tool. Add what is wrong with c.arguments or c.result.",
  };
}

function phraseProposal(role: string, text: string): Proposal {
  // Numbers are mostly particular to one session.
  const [longest = ""] = text.split(/[\d.!?\n]+\S*/).sort((a, b) => b.length - a.length);
  const phrase = oneLine(longest.trim().split(/\s+/, PHRASE_WORDS).join(" ") || text, QUOTE_LENGTH / 2);
  const who = role === "user" ? "The user" : "The agent";
  return {
    name: `${who} says “${phrase}”`,
    definition: `${who} says “${phrase}”.`,
    detector: { rule: `mentioning(${quoted(phrase)}, [messages.filter(m, m.role == ${quoted(role)})])` },
    advice: "Cut the phrase down to the words that mark the failure, and name an owner.",
  };
}

function proposalFor({ sessionKey, session, seq, judgeModel }: Source): Proposal {
  const failure = callFailuresOf(sessionKey, session).find((one) => seq === undefined || one.seq === seq);
  if (failure) return failureProposal([failure]);
  const call = session.toolCalls.find((one) => one.seq === seq);
  if (call) return toolProposal(call.name);
  const chosen = [...session.messages, ...session.asides].find((one) => one.seq === seq);
  if (chosen?.text) return phraseProposal(chosen.role, chosen.text);
  if (!judgeModel && session.output) return phraseProposal("assistant", session.output);
  const asked = oneLine(session.messages.find(({ role }) => role === "user")?.text ?? "", QUOTE_LENGTH);
  return {
    name: "The agent mishandles a request",
    definition: "The agent handles this kind of request badly.",
    detector: judgeOf(
      `The user asks for something like ${quoted(asked)}, and the agent does not handle it well.`,
      judgeModel,
    ),
    advice: "Replace the user's words below with what the agent does wrong.",
  };
}

export const sessionProposal = (source: Source): Proposal => ({
  ...proposalFor(source),
  sessions: [source.sessionKey],
});
