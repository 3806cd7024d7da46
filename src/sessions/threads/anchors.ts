/** Finds the calls that are surely part of the conversation. The others are judged against these. */
import type { Contents } from "../contents.js";
import { groupBy, type SpanNode } from "../tree.js";
import { type Call, requestOf } from "./calls.js";
import { asksForChore, DISTINCT_CHARS, isAboutTheTalk, plainWords, quotes } from "./wording.js";

const CALLS_BEFORE_NOTES = 4;

/** A request that made several calls, and the one whose answer it returned. */
export interface Returned {
  call: Call;
  question: string;
}

export function findReturned(calls: Call[], contents: Contents): Map<SpanNode | undefined, Returned> {
  const returned = new Map<SpanNode | undefined, Returned>();
  for (const members of groupBy(calls, ({ node }) => node.trace.id + node.request?.span.spanId).values()) {
    const request = members[0]?.node.request;
    if (!request) continue;
    const { question, answer } = requestOf(request, contents);
    for (const call of members) call.request = { question, answer };
    const blank = members.filter(({ node }) => !node.span.input);
    for (const call of blank) call.asked = question;
    if (members.length < 2 || !answer) continue;
    const words = plainWords(answer);
    const mayBeWrapped = words.length > DISTINCT_CHARS;
    const call =
      members.find((one) => one.answer && plainWords(one.answer) === words) ??
      members.find((one) => mayBeWrapped && plainWords(one.given).includes(words)) ??
      blank.at(-1);
    if (!call) continue;
    call.answer ||= call.requested.length ? "" : answer;
    returned.set(request, { call, question });
  }
  return returned;
}

/** Another agent goes on from its answer or its tool call, or it goes on from another's tool call. */
function handOffs(calls: Call[]): Set<Call> {
  const linked = new Set<Call>();
  for (const call of calls) {
    if (call.heardBy.some(({ voice }) => voice !== call.voice)) linked.add(call);
    const next = call.resumedBy;
    if (next && next.voice !== call.voice) linked.add(call).add(next);
  }
  return linked;
}

export function findAnchors(calls: Call[], returned: Map<SpanNode | undefined, Returned>): Set<Call> {
  const linked = handOffs(calls);
  const isReturned = (call: Call): boolean => returned.get(call.node.request)?.call === call;
  const isSure = (call: Call): boolean =>
    call.node.place?.thread === "main" || linked.has(call) || (!call.node.span.input && call.asked !== "");
  // To share the agent's prompt cache, a title or a summary may be asked for with the agent's own tools on offer.
  const mayBranch = (call: Call): boolean => call.follows !== undefined && call.endsWithUser;
  const asksAboutTheTalk = (call: Call): boolean =>
    mayBranch(call) && !call.requested.length && isAboutTheTalk(call.asked) && asksForChore(call.asked);
  const isStrong = (call: Call): boolean =>
    isSure(call) || isReturned(call) || call.heardBy.length > 0 || (call.usesTools && !asksAboutTheTalk(call));
  /** Its tools only file away a transcript of what another call has answered. */
  function keepsNotes(voice: Call[]): boolean {
    const [first] = voice;
    if (!first || voice.some((call) => isSure(call) || isReturned(call) || call.heardBy.length > 0)) return false;
    const before = calls.slice(Math.max(0, first.index - CALLS_BEFORE_NOTES), first.index);
    const isMute = first.hasChorePrompt || voice.every(({ answer, requested }) => !answer && requested.length > 0);
    return isMute && before.some((call) => !call.choreSigns && !call.opensLike(first) && first.hasTranscriptOf(call));
  }
  const voices = [...groupBy(calls, (call) => call.voice).values()].filter(
    (voice) => voice.some(isStrong) && !keepsNotes(voice),
  );

  // A guardrail may keep a history of its own, and a memory keeper has tools. Beside a plain agent they are no anchors.
  const leaders = new Set(
    [...groupBy(calls.filter(isStrong), ({ node }) => node.trace.id).values()].map(([first]) => first),
  );
  function doesChores(voice: Call[]): boolean {
    if (!voice[0]?.hasChorePrompt || voice.some(isSure)) return false;
    if (voice.some((call) => call.usesTools)) return !voice.some((call) => leaders.has(call) || isReturned(call));
    return voice.every((call) => !isReturned(call) || call.givesVerdict);
  }
  const plain = voices.filter((voice) => !doesChores(voice));

  // A title may be asked for with the agent's own system prompt.
  const asksForLabel = (call: Call): boolean => !call.hasHistory && call.givesVerdict && asksForChore(call.asked);
  const members = (plain.length ? plain : voices).flat();
  return new Set(members.filter((call) => isStrong(call) || !(asksForLabel(call) || mayBranch(call))));
}

/** An agent with a task of its own, in a request that another agent answers, is a sub-agent. */
export function markWorkers(anchors: Set<Call>, returned: Map<SpanNode | undefined, Returned>): void {
  const inOrder = [...anchors].sort((a, b) => a.index - b.index);
  const linked = handOffs(inOrder);
  for (const members of groupBy(inOrder, ({ node }) => node.trace.id).values()) {
    const [first, last] = [members[0], members.at(-1)];
    for (const voice of groupBy(members, (call) => call.voice).values()) {
      const [opening] = voice;
      if (!opening?.asked || opening.follows || voice.some((call) => linked.has(call) || call.node.place)) continue;
      const request = returned.get(opening.node.request);
      const leader = request?.call ?? (first?.voice === last?.voice ? last : undefined);
      if (!leader || leader.opensLike(opening) || leader.asked === opening.asked) continue;
      const question = request?.question || first?.asked || "";
      // If the leader answers some later question, the trace holds several turns.
      if (opening.asked === question || !quotes(plainWords(leader.asked), question)) continue;
      for (const call of voice) {
        anchors.delete(call);
        call.node.place = { thread: "agent", reason: "It worked on a task of its own, and another agent answered." };
      }
    }
  }
}
