import type { ModelCall, Retrieval, Session, SessionMessage, ToolCall } from "../../../schemas/session.js";

export type ConversationStep =
  | ({ kind: "message" } & SessionMessage)
  | ({ kind: "tool" } & ToolCall)
  | ({ kind: "retrieval" } & Retrieval)
  | ({ kind: "model" } & ModelCall);

/** A session's steps in order. A model call says nothing that its message does not, unless it failed or is evidence. */
export function stepsOf(session: Session, marked: ReadonlySet<number>): ConversationStep[] {
  const modelCalls = session.modelCalls.filter((call) => call.failed || marked.has(call.seq));
  const steps: ConversationStep[] = [
    ...session.messages.map((step) => ({ kind: "message" as const, ...step })),
    ...session.toolCalls.map((step) => ({ kind: "tool" as const, ...step })),
    ...session.retrievals.map((step) => ({ kind: "retrieval" as const, ...step })),
    ...modelCalls.map((step) => ({ kind: "model" as const, ...step })),
  ];
  return steps.sort((a, b) => a.seq - b.seq);
}

export function asText(value: unknown, indent = 2): string {
  return typeof value === "string" ? value : (JSON.stringify(value, null, indent) ?? "");
}
