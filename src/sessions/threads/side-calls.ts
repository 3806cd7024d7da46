/** Decides which of the calls that are no anchors are side calls. Each rule gives its reason, or nothing. */
import { groupBy, type SpanNode } from "../tree.js";
import type { Returned } from "./anchors.js";
import type { Call } from "./calls.js";
import { asksForChore, DISTINCT_CHARS, givesJob, isData, isVerdict, plainWords, quotes } from "./wording.js";

/** A call is compared with this many anchors, or other calls, on each side of it. */
const NEIGHBOURS = 4;
/** A plan is looked for this many calls before its last step. */
const PLAN_CALLS = 32;
const SIGNS_OF_INSTRUCTION = 3;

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
  if (last.node.span.endMs > call.node.span.startMs) return false;
  const hasUsersWords = call.asked === last.asked;
  const isReturned = last.request.answer !== "" && last.node.request !== call.node.request;
  const isUnanswered = !last.answer && !isReturned;
  if (call.choreSigns) {
    // After a tool that only picks the next agent, an answer may be short. After a real one, it may be a summary.
    const awaitsWords =
      isUnanswered && last.requested.length > 0 && !last.resumedBy && call.node.trace === last.node.trace;
    return (
      awaitsWords && call.choreSigns === 1 && (call.givesVerdict ? hasUsersWords && !last.isRun : !call.hasHistory)
    );
  }
  if (isUnanswered) return hasUsersWords || last.requested.length > 0;
  // In another trace, the same words are the user's again, unless the call lacks a history that the agent always gets.
  const lacksHistory = !call.hasHistory && (last.hasHistory || last.heardBy.length > 0);
  return hasUsersWords && (call.follows === last || (call.node.trace !== last.node.trace && !lacksHistory));
}

/** In a trace of its own, the conversation is only the background to a new message. */
function opensTurn(call: Call, quoted: Call[]): boolean {
  if (call.choreSigns || !call.endsWithUser || asksForChore(call.asked)) return false;
  const words = plainWords(call.asked);
  const isApart = ({ index, node }: Call): boolean => index < call.index && node.trace !== call.node.trace;
  return quoted.every((anchor) => isApart(anchor) && !quotedOf(call, anchor).some((text) => quotes(words, text)));
}

/** The last anchor only did a step that a plan set it, and this call goes back to the question behind the plan. */
function closesPlan(call: Call, last: Call, calls: Call[]): boolean {
  if (call.choreSigns || call.node.trace !== last.node.trace || last.follows) return false;
  return calls
    .slice(Math.max(0, last.index - PLAN_CALLS), last.index)
    .some(
      (plan) =>
        plan.node.trace === call.node.trace &&
        !plan.sharesQuestion(last) &&
        quotes(call.words, plan.asked) &&
        last.asked.length >= DISTINCT_CHARS &&
        quotes(plainWords(plan.answer), last.asked),
    );
}

/** It quotes nothing, and `beside` are the anchors of its trace. */
function isChoreBeside(call: Call, beside: Call[]): boolean {
  if (call.hasChorePrompt) return beside.length > 0;
  return beside.some(({ index, answer, resumedBy }) => {
    if (index > call.index) return call.givesVerdict;
    const isWaiting = resumedBy?.node.trace === call.node.trace && resumedBy.index > call.index;
    return !call.hasHistory && (isWaiting || (isData(call.answer) && answer !== "" && !isData(answer)));
  });
}

function byQuoting(call: Call, near: Call[], calls: Call[]): string | undefined {
  const hasChoreSign = call.choreSigns > 0;
  const isNearby = (anchor: Call): boolean => anchor.node.trace === call.node.trace;
  const quoted = near.filter(
    (anchor) =>
      (hasChoreSign || !anchor.opensLike(call)) &&
      quotedOf(call, anchor).some((text) => hasChoreSign || isNearby(anchor) || text.length >= DISTINCT_CHARS),
  );
  if (!quoted.length) {
    const beside = near.filter((anchor) => isNearby(anchor) && !anchor.opensLike(call));
    return isChoreBeside(call, beside) ? REASONS.chore : undefined;
  }
  if (takesNewQuestion(call, near) || opensTurn(call, quoted)) return undefined;
  const isAnsweredLater = quoted.some((anchor) => anchor.index > call.index && anchor.sharesQuestion(call));
  const last = near.findLast((anchor) => anchor.index < call.index);
  return !isAnsweredLater && last && (takesOver(call, last) || closesPlan(call, last, calls))
    ? undefined
    : REASONS.quotes;
}

/** The agent goes on from its text in place of the history that it was given. */
function byCompacting(call: Call, near: Call[]): string | undefined {
  const next = near.find(({ index }) => index > call.index);
  if (!next || call.heardBy.length || call.answer.length < DISTINCT_CHARS || !asksForChore(call.asked))
    return undefined;
  const isCarried = quotes(next.words, call.answer) && !quotes(plainWords(next.asked), call.answer);
  return isCarried && !quotes(next.words, call.asked) ? REASONS.branches : undefined;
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

/** Only the rival's prompt gives it a job with people, and the call runs ahead of it or reads its answer. */
function attendsTo(call: Call, rival: Call): boolean {
  if (call.node.trace !== rival.node.trace || call.prompts.some(givesJob) || !rival.prompts.some(givesJob))
    return false;
  return !rival.choreSigns && (call.index < rival.index || quotes(call.words, rival.answer));
}

/** With no anchor to go by, a call gives way to one beside it that looks more like an answer. */
function losesTo(call: Call, rival: Call): boolean {
  if (rival.opensLike(call)) return false;
  if (call.choreSigns + Number(call.hasTranscriptOf(rival) || attendsTo(call, rival)) <= rival.choreSigns) return false;
  const isNearby = rival.node.trace === call.node.trace;
  if (call.choreSigns === 2 && isNearby) return true;
  // In a later trace the user may say the same again, or add to it, and get a brief answer.
  const isSaidAgain = call.index > rival.index && call.asked.startsWith(rival.asked) && !call.hasTranscriptOf(rival);
  if (isSaidAgain && !isNearby && !call.hasChorePrompt && !isData(call.answer)) return false;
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
        ? (byCompacting(call, near) ??
          byBranching(call, before, turnsOf.get(before.node.trace.id) ?? 1, hasTracePerTurn))
        : byQuoting(call, sameTurn ?? near, calls);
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
