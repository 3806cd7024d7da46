/** Decides which of the calls that are no anchors are side calls. Each rule gives its reason, or nothing. */
import { groupBy, type SpanNode } from "../tree.js";
import type { Returned } from "./anchors.js";
import type { Call } from "./calls.js";
import { asksForChore, DISTINCT_CHARS, isData, isVerdict, plainWords, quotationOf, quotes } from "./wording.js";

/** A call is compared with this many anchors, or other calls, on each side of it. */
const NEIGHBOURS = 4;
const SIGNS_OF_INSTRUCTION = 3;

const SPEAKERS = ["assistant", "ai", "agent", "bot", "answer", "response", "reply", "content"];

const REASONS = {
  notReturned: "The request returned the answer of another call.",
  quotes: "It has a prompt of its own, quotes the conversation, and is never continued.",
  branches: "It adds an instruction to the conversation, and is never continued.",
  chore: "It does a chore beside the call that answers, and is never continued.",
  samePrompt: "It has the prompt of another side call.",
} as const;

interface Scene {
  calls: Call[];
  anchors: Set<Call>;
  returned: Map<SpanNode | undefined, Returned>;
}

function byReturnedAnswer(call: Call, { returned }: Scene): string | undefined {
  const request = returned.get(call.node.request);
  if (!request || request.call === call || request.call.voice === call.voice) return undefined;
  const words = plainWords(request.call.asked);
  // A trace may hold several turns, and then the earlier ones were not returned either.
  const isSameTurn = call.index > request.call.index || quotes(words, request.question) || quotes(words, call.answer);
  return isSameTurn ? REASONS.notReturned : undefined;
}

/** The texts of `other` that `call` quotes. */
function quotedOf(call: Call, other: Call): string[] {
  const texts = [other.asked, other.answer, ...other.texts.map(({ text }) => text)];
  if (other.node.request !== call.node.request) texts.push(other.request.question, other.request.answer);
  const quoted = texts.filter((text) => quotes(call.words, text));
  return quoted.length || !call.sharesQuestion(other) ? quoted : [call.asked];
}

/** A span around the call took a question that the conversation does not have yet. */
function takesNewQuestion(call: Call, near: Call[]): boolean {
  const { question } = call.request;
  if (!question || question === call.asked || !quotes(call.words, question)) return false;
  const words = plainWords(question);
  return !near.some(
    (anchor) => quotes(anchor.words, question) || quotes(words, anchor.asked) || quotes(words, anchor.answer),
  );
}

/** It comes after the last call of a turn, and speaks to the user in that call's place. */
function takesOver(call: Call, last: Call): boolean {
  if (call.choreSigns || last.node.span.endMs > call.node.span.startMs) return false;
  const hasUsersWords = call.asked === last.asked;
  const isReturned = last.request.answer !== "" && last.node.request !== call.node.request;
  if (!last.answer && !isReturned) return hasUsersWords || last.requested.length > 0;
  // In another trace, the same words are the user's again, unless the call lacks a history that the agent always gets.
  const lacksHistory = !call.hasHistory && (last.hasHistory || last.heardBy.length > 0);
  return hasUsersWords && (call.follows === last || (call.node.trace !== last.node.trace && !lacksHistory));
}

function byQuoting(call: Call, near: Call[]): string | undefined {
  const hasChoreSign = call.choreSigns > 0;
  const isNearby = (anchor: Call): boolean => anchor.node.trace === call.node.trace;
  const quoted = near.filter(
    (anchor) =>
      (hasChoreSign || !anchor.opensLike(call)) &&
      quotedOf(call, anchor).some((text) => hasChoreSign || isNearby(anchor) || text.length >= DISTINCT_CHARS),
  );
  if (!quoted.length) {
    const beside = near.filter((anchor) => isNearby(anchor) && !anchor.opensLike(call));
    const isChore = call.hasChorePrompt
      ? beside.length > 0
      : hasChoreSign && beside.some(({ index }) => index > call.index);
    return isChore ? REASONS.chore : undefined;
  }
  if (takesNewQuestion(call, near)) return undefined;
  const isAnsweredLater = quoted.some((anchor) => anchor.index > call.index && anchor.sharesQuestion(call));
  const last = near.findLast((anchor) => anchor.index < call.index);
  return !isAnsweredLater && last && takesOver(call, last) ? undefined : REASONS.quotes;
}

/** The history ends in a message that no anchor has. That is a new turn, or an instruction such as "Give this a title". */
function byBranching(call: Call, before: Call, turnsInTrace: number, hasTracePerTurn: boolean): string | undefined {
  const isDropped = before.heardBy.some(
    (later) => later.index > call.index && later.follows === before && !later.sharesQuestion(call),
  );
  const differs = !call.opensLike(before) || (before.toolsOffered > 0 && !call.toolsOffered);
  const isInstruction = asksForChore(call.asked);
  if (!isDropped && !differs && !isInstruction) return undefined;
  const isSameRequest = call.node.trace === before.node.trace && turnsInTrace === 1;
  const signs = [
    isDropped,
    differs,
    isInstruction,
    call.voice !== before.voice && call.hasChorePrompt,
    call.givesVerdict && !isVerdict(before.answer),
    isSameRequest,
    isSameRequest && hasTracePerTurn,
  ];
  return signs.filter(Boolean).length >= SIGNS_OF_INSTRUCTION ? REASONS.branches : undefined;
}

/** It quotes the rival's answer as a transcript does, with the speaker's name before it. */
function hasTranscriptOf(call: Call, rival: Call): boolean {
  const answer = quotationOf(rival.answer).trim();
  if (!answer || call.hasHistory || !SPEAKERS.some((speaker) => call.words.includes(` ${speaker} ${answer}`)))
    return false;
  // In another trace, a transcript that goes on may be an agent's way to send its history.
  return rival.node.trace === call.node.trace || call.words.endsWith(plainWords(rival.answer));
}

/** With no anchor to go by, a call gives way to one beside it that looks more like an answer. */
function losesTo(call: Call, rival: Call): boolean {
  if (rival.opensLike(call) || call.choreSigns + Number(hasTranscriptOf(call, rival)) <= rival.choreSigns) return false;
  const isNearby = rival.node.trace === call.node.trace;
  if (call.choreSigns === 2 && isNearby) return true;
  // The same words in another trace may be the user's again, answered briefly by another agent.
  if (
    call.asked === rival.asked &&
    !isNearby &&
    !call.hasChorePrompt &&
    !isData(call.answer) &&
    call.index > rival.index
  )
    return false;
  return call.index < rival.index ? call.sharesQuestion(rival) : quotedOf(call, rival).length > 0;
}

function putAside(call: Call, reason: string | undefined): void {
  if (reason) call.node.place = { thread: "side", reason };
}

export function markSideCalls(scene: Scene): void {
  const { calls, anchors } = scene;
  const inOrder = calls.filter((call) => anchors.has(call));
  const turnsOf = new Map(
    [...groupBy(inOrder, ({ node }) => node.trace.id)].map(([id, members]) => [
      id,
      new Set(members.map(({ asked }) => asked)).size,
    ]),
  );
  const hasTracePerTurn = new Set(calls.map(({ node }) => node.trace)).size > 1;
  let passed = 0;
  for (const call of calls) {
    if (anchors.has(call)) passed++;
    if (anchors.has(call) || call.node.place) continue;
    // A title quotes the first message, however late it is written.
    const near = [
      ...new Set([...inOrder.slice(0, 1), ...inOrder.slice(Math.max(0, passed - NEIGHBOURS), passed + NEIGHBOURS)]),
    ];
    const before = call.endsWithUser ? call.follows : undefined;
    const sameTurn = before && near.filter((anchor) => anchor.index > before.index && anchor.sharesQuestion(call));
    const reason =
      before && !sameTurn?.length
        ? byBranching(call, before, turnsOf.get(before.node.trace.id) ?? 1, hasTracePerTurn)
        : byQuoting(call, sameTurn ?? near);
    putAside(call, byReturnedAnswer(call, scene) ?? reason);
  }

  const open = calls.filter((call) => !anchors.has(call) && !call.node.place);
  const losers = open.filter((call, at) =>
    open.slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS + 1).some((rival) => losesTo(call, rival)),
  );
  for (const call of losers) putAside(call, REASONS.chore);

  const aside = calls.filter(({ node }) => node.place?.thread === "side");
  const voices = new Set(aside.map(({ voice }) => voice));
  for (const { voice } of anchors) voices.delete(voice);
  const instructions = new Set(
    aside.filter(({ node }) => node.place?.reason === REASONS.branches).map(({ asked }) => asked),
  );
  for (const call of open) {
    const isKnown = (voices.has(call.voice) && call.choreSigns > 0) || (call.follows && instructions.has(call.asked));
    if (isKnown && !call.node.place) putAside(call, REASONS.samePrompt);
  }
}
