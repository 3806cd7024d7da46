/** Builds what a detector sees from a case's input and an answer to it. */
import type { AgentAnswer, CaseInput } from "../../schemas/case.js";
import {
  Feedback,
  ModelCall,
  Retrieval,
  Session,
  type SessionMessage,
  type Step,
  ToolCall,
} from "../../schemas/session.js";

export interface Replayed {
  /** The conversation so far and the new steps. */
  whole: Session;
  /** The last user message and the new steps. */
  turn: Session;
  firstNewSeq: number;
}

type Call = NonNullable<AgentAnswer["toolCalls"]>[number];

type Placing = Pick<Call, "durationMs" | "thread" | "agent">;

const sumOf = (values: number[]): number => values.reduce((sum, value) => sum + value, 0);

export function toSession(id: string, input: CaseInput, answer: AgentAnswer): Replayed {
  const session = Session.parse({ ...input.context, id, startedAt: new Date(), scores: answer.scores });
  let seq = 0;
  let turn = 0;
  let atMs = session.startedAt.getTime();
  let lastUser = { text: "", seq: 0 };

  function step({ durationMs = 0, thread = "main", agent = "" }: Placing = {}): Step {
    const at = new Date(atMs);
    atMs += durationMs;
    return {
      seq: seq++,
      turn,
      at,
      traceId: "",
      spanId: "",
      release: session.release,
      thread,
      agent,
      threadReason: "",
    };
  }

  function say(role: string, text: string, agent?: string): void {
    if (role === "user") {
      turn++;
      lastUser = { text, seq };
    }
    if (text || role === "user") session.messages.push({ ...step({ agent }), role, text });
  }

  function call(made: Call): void {
    const error = made.error ?? "";
    session.toolCalls.push(
      ToolCall.parse({ ...made, ...step(made), failed: error !== "", error, lastUserText: lastUser.text }),
    );
  }

  for (const { role, content, toolCalls = [] } of input.messages) {
    say(role, content);
    for (const made of toolCalls) call(made);
  }
  const firstNewSeq = seq;
  const turnSeq = lastUser.seq;
  const { toolCalls = [], modelCalls = [], messages = [], asides = [], retrievals = [], feedback = [] } = answer;
  const isMain = ({ thread = "main" }: Placing): boolean => thread === "main";
  const lastCall = modelCalls.findLast(isMain);
  // A memory keeper's tools may run after the answer.
  const answeredAfter = Math.max(
    toolCalls.findLastIndex(({ thread }) => thread !== "side") + 1,
    lastCall?.afterCalls ?? 0,
  );
  const lastText = (): SessionMessage | undefined =>
    session.messages.findLast((message) => message.seq >= firstNewSeq && message.role === "assistant");

  /** Items by the number of tool calls before them. */
  function placed<Item extends { afterCalls?: number | undefined }>(
    items: Item[],
    usual: (index: number) => number,
  ): Item[][] {
    const places = Array.from({ length: toolCalls.length + 1 }, (): Item[] => []);
    for (const [index, item] of items.entries()) (places[item.afterCalls ?? usual(index)] ?? places.at(-1))?.push(item);
    return places;
  }

  // Unless the agent says otherwise, a model call comes before each tool call, and the last one after them all.
  const asked = placed(modelCalls, (index) => (index >= modelCalls.indexOf(lastCall ?? {}) ? answeredAfter : index));
  const said = placed([...messages, ...asides.map((one) => ({ ...one, thread: one.thread ?? "side" }))], () => 0);
  const retrieved = placed(retrievals, () => 0);
  for (const [place, models] of asked.entries()) {
    for (const one of retrieved[place] ?? []) session.retrievals.push(Retrieval.parse({ ...one, ...step(one) }));
    for (const one of models) {
      const output = one.output ?? (one === lastCall ? (answer.output ?? "") : "");
      session.modelCalls.push(ModelCall.parse({ ...one, ...step(one), output, failed: Boolean(one.error) }));
    }
    for (const one of said[place] ?? []) {
      if (isMain(one)) say(one.role, one.content, one.agent);
      else session.asides.push({ ...step(one), role: one.role, text: one.content });
    }
    const isAnswerDue = place === Math.min(answeredAfter, toolCalls.length);
    if (isAnswerDue && answer.output && answer.output !== lastText()?.text)
      say("assistant", answer.output, lastCall?.agent);
    const made = toolCalls[place];
    if (made) call(made);
  }
  const rated = lastText() ?? step();

  const durationMs = answer.durationMs ?? atMs - session.startedAt.getTime();
  const whole: Session = {
    ...session,
    output: lastText()?.text ?? "",
    feedback: feedback.map((one) => Feedback.parse({ ...rated, ...one })),
    toolDefinitions: input.tools ?? [],
    endedAt: new Date(Math.max(atMs, session.startedAt.getTime() + durationMs)),
    durationMs,
    spanCount: session.modelCalls.length + session.toolCalls.length + session.retrievals.length,
    inputTokens: sumOf(session.modelCalls.map((one) => one.inputTokens)),
    outputTokens: sumOf(session.modelCalls.map((one) => one.outputTokens)),
    costUsd: answer.costUsd ?? 0,
  };
  const own = {
    messages: whole.messages.filter((message) => message.seq >= turnSeq),
    toolCalls: whole.toolCalls.filter((made) => made.seq >= firstNewSeq),
  };
  return { whole, turn: { ...whole, ...own }, firstNewSeq };
}
