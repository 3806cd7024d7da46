/** A session in the order in which a person reads it, for the screen and the terminal. */
import type { Feedback, ModelCall, Retrieval, Session, SessionMessage, Step, ToolCall } from "../schemas/session.js";

export type PlainStep =
  | ({ kind: "message" } & SessionMessage)
  | ({ kind: "tool" } & ToolCall)
  | ({ kind: "retrieval" } & Retrieval)
  | ({ kind: "model" } & ModelCall);

/** All the steps of one side call, folded into one. */
export type SideStep = { kind: "side"; steps: PlainStep[] } & Step;

export type ConversationStep = PlainStep | SideStep | ({ kind: "feedback" } & Feedback);

/** Such as "sub-agent refunds". Empty for the main thread. */
export function threadName({ thread, agent }: Step): string {
  return thread === "main" ? "" : `${thread === "agent" ? "sub-agent" : "side call"} ${agent}`.trim();
}

/** A model call says nothing that its message does not, unless it failed, is a side call or is in `marked`. */
export function conversationOf(session: Session, marked: ReadonlySet<number> = new Set()): ConversationStep[] {
  const modelCalls = session.modelCalls.filter((call) => call.failed || call.thread === "side" || marked.has(call.seq));
  const plain: PlainStep[] = [
    ...[...session.messages, ...session.asides].map((step) => ({ kind: "message" as const, ...step })),
    ...session.toolCalls.map((step) => ({ kind: "tool" as const, ...step })),
    ...session.retrievals.map((step) => ({ kind: "retrieval" as const, ...step })),
    ...modelCalls.map((step) => ({ kind: "model" as const, ...step })),
  ];
  const steps: ConversationStep[] = [];
  for (const step of plain.sort((a, b) => a.seq - b.seq)) {
    const last = steps.at(-1);
    if (step.thread !== "side") steps.push(step);
    else if (last?.kind === "side" && (last.spanId === step.spanId || step.kind === "tool")) last.steps.push(step);
    else steps.push({ ...step, kind: "side", steps: [step] });
  }
  const feedback = session.feedback.map((one) => ({ ...one, kind: "feedback" as const }));
  return [...steps, ...feedback].sort((a, b) => a.seq - b.seq);
}

/** Whether the step is the first of a stretch of one sub-agent's work. */
export function opensSubAgent(step: ConversationStep, before: ConversationStep | undefined): boolean {
  return step.thread === "agent" && (before?.thread !== "agent" || before.agent !== step.agent);
}

/** What the side call answered, or the text that it holds. `error` is set if it failed. */
export function gistOf({ steps }: SideStep): { text: string; error: string | undefined } {
  const call = steps.find((step) => step.kind === "model");
  const said = steps.findLast((step) => step.kind === "message")?.text ?? "";
  return { text: call ? call.output : said, error: call?.failed ? call.error : undefined };
}
