/** Cuts a session at a user message: the input up to there, and what the agent did next. */
import type { AgentAnswer, CaseInput, CaseMessage, ToolExchange } from "../../schemas/case.js";
import type { Session, SessionMessage, Step, ToolCall } from "../../schemas/session.js";
import { callKey } from "./recorded-tools.js";

export const turnCount = ({ messages }: Session): number => messages.filter(({ role }) => role === "user").length;

/** The place of the user message that opens a turn. Turns count from 1, and turn 0 is all before the first. */
export function startOf({ messages }: Session, turn: number): number {
  return turn === 0 ? -1 : (messages.filter(({ role }) => role === "user")[turn - 1]?.seq ?? Infinity);
}

function exchangeOf({ name, arguments: given, result, failed, error }: ToolCall): ToolExchange {
  if (!failed) return { name, arguments: given, result };
  return { name, arguments: given, ...(result !== "" && { result }), error: error || "The tool failed." };
}

/** Leaves out what was not reported. */
const reported = <Fields extends object>(fields: Fields): Partial<Fields> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value)) as Partial<Fields>;

const threadIn = ({ thread, agent }: Step): Partial<Pick<Step, "thread" | "agent">> =>
  reported({ thread: thread === "main" ? undefined : thread, agent });

const tokensOf = (calls: Session["modelCalls"]): number =>
  calls.reduce((sum, call) => sum + call.inputTokens + call.outputTokens, 0);

/** What the agent did from the user message of turn `first` to the end of turn `last`. */
export function answerIn(session: Session, first: number, last = first): AgentAnswer {
  const [from, to] = [startOf(session, first), startOf(session, last + 1)];
  const within = <Item extends Step>(steps: Item[]): Item[] => steps.filter(({ seq }) => seq > from && seq < to);
  const calls = within(session.toolCalls);
  const models = within(session.modelCalls);
  const afterCalls = ({ seq }: Step): number => calls.filter((call) => call.seq < seq).length;
  const placeOf = (step: Step) => ({ ...threadIn(step), afterCalls: afterCalls(step) });
  const textOf = (one: SessionMessage) => ({ role: one.role, content: one.text, ...placeOf(one) });
  const texts = within(session.messages);
  const closing = texts.at(-1);
  const isClosed =
    closing?.role === "assistant" && !calls.some(({ thread, seq }) => thread === "main" && seq > closing.seq);
  const messages = (isClosed ? texts.slice(0, -1) : texts).map(textOf);
  const asides = within(session.asides).map(textOf);
  const retrievals = within(session.retrievals).map((one) => ({
    query: one.query,
    documents: one.documents,
    ...placeOf(one),
  }));
  // Feedback with no turn is about the session as it ended.
  const feedback = session.feedback
    .filter(({ turn }) => (turn ? turn >= first && turn <= last : to === Infinity))
    .map(({ name, value, comment }) => ({ name, value, ...reported({ comment }) }));
  const timed = [...calls, ...models];
  const startMs = timed.reduce((least, { at }) => Math.min(least, at.getTime()), Infinity);
  const spanMs = timed.reduce((most, { at, durationMs }) => Math.max(most, at.getTime() + durationMs - startMs), 0);
  const isWhole = first <= 1 && to === Infinity;
  return {
    output: isClosed ? closing.text : "",
    toolCalls: calls.map((call) => ({
      ...exchangeOf(call),
      ...threadIn(call),
      ...reported({ durationMs: Math.round(call.durationMs) }),
    })),
    modelCalls: models.map((call) => {
      const { seq, turn, at, traceId, spanId, release, thread, agent, threadReason, failed, output, error, ...facts } =
        call;
      const failure = failed && { error: error || "The model call failed." };
      return {
        ...reported({ ...facts, durationMs: Math.round(facts.durationMs) }),
        ...failure,
        output,
        ...placeOf(call),
      };
    }),
    ...reported({
      messages: messages.length ? messages : undefined,
      asides: asides.length ? asides : undefined,
      feedback: feedback.length ? feedback : undefined,
      retrievals: retrievals.length ? retrievals : undefined,
      // A score is about the session as it ended.
      scores: to === Infinity && Object.keys(session.scores).length ? session.scores : undefined,
      durationMs: Math.round(isWhole ? session.durationMs : spanMs),
      costUsd: isWhole ? session.costUsd : (session.costUsd * tokensOf(models)) / tokensOf(session.modelCalls),
    }),
  };
}

function historyOf(session: Session, through: number): CaseMessage[] {
  const steps = [...session.messages, ...session.toolCalls].filter(
    ({ seq, thread }) => seq <= through && thread === "main",
  );
  const history: CaseMessage[] = [];
  for (const step of steps.sort((a, b) => a.seq - b.seq)) {
    const last = history.at(-1);
    if ("role" in step) history.push({ role: step.role, content: step.text });
    else if (last?.role === "assistant") last.toolCalls = [...(last.toolCalls ?? []), exchangeOf(step)];
    else history.push({ role: "assistant", content: "", toolCalls: [exchangeOf(step)] });
  }
  return history;
}

/**
 * The turn's own calls in order, then one answer for each other call of the session: a mended agent may look something
 * up again, or make at once the call that production made only later.
 */
function recordingsOf(session: Session, from: number, to: number): ToolExchange[] {
  const own = session.toolCalls.filter(({ seq }) => seq > from && seq < to);
  const earlier = session.toolCalls.filter(({ seq }) => seq < from).reverse();
  const known = new Set(own.map(callKey));
  const others = [...earlier, ...session.toolCalls.filter(({ seq }) => seq > to)].filter((call) => {
    const key = callKey(call);
    return !known.has(key) && known.add(key);
  });
  return [...own, ...others].map(exchangeOf);
}

export function inputAt(session: Session, turn: number): CaseInput {
  const from = startOf(session, turn);
  const { userId, service, environment, release, promptName, promptVersion, attributes } = session;
  return {
    messages: historyOf(session, from),
    tools: session.toolDefinitions,
    toolResults: recordingsOf(session, from, startOf(session, turn + 1)),
    context: { ...reported({ userId, service, environment, release, promptName, promptVersion }), attributes },
  };
}
