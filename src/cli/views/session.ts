import type { Session } from "../../schemas/session.js";
import { type ConversationStep, conversationOf, gistOf, opensSubAgent, threadName } from "../../text/conversation.js";
import { count, counted, dollars } from "../../text/figures.js";
import { type Cell, clip, print, printTable } from "../output.js";
import { when } from "./words.js";

const WIDTH = 300;
const SIDE_WIDTH = 60;
const NESTED = "  | ";

const label = (text: string, failed = false): Cell => ({ text: `${text}: `, style: failed ? "red" : "bold" });

function cellsOf(step: ConversationStep, width: number, indent: string): Cell[] {
  const json = (value: unknown): string => clip(typeof value === "string" ? value : JSON.stringify(value), width);
  const nextLine = `\n${indent}    `;
  switch (step.kind) {
    case "message": {
      const isTask = step.thread === "agent" && step.role === "user";
      const text = step.role === "system" ? clip(step.text, width) : step.text.replaceAll("\n", nextLine);
      return [label(isTask ? "task" : step.role), text];
    }
    case "tool":
      return [
        label(step.failed ? "tool failed" : "tool", step.failed),
        `${step.name} ${json(step.arguments)}${nextLine}-> ${json(step.error || step.result)}`,
      ];
    case "model":
      return [label("model failed", true), json(step.error)];
    case "retrieval":
      return [label("retrieval"), `${json(step.query)} (${counted(step.documents.length, "document")})`];
    case "feedback":
      return [
        label(`feedback on ${step.turn ? `turn ${step.turn}` : "the session"}`),
        json(`${step.name} ${step.value} ${step.comment}`),
      ];
    case "side": {
      const { text, error } = gistOf(step);
      const outcome = error === undefined ? clip(text, Math.min(width, SIDE_WIDTH)) : `failed: ${json(error)}`;
      return [{ text: `  (${clip(threadName(step), SIDE_WIDTH)}: ${outcome}) ${step.threadReason}`, style: "dim" }];
    }
  }
}

function printSteps(steps: ConversationStep[], width: number): void {
  for (const [index, step] of steps.entries()) {
    const indent = step.thread === "agent" ? NESTED : "";
    if (opensSubAgent(step, steps[index - 1]))
      print(indent, label(clip(threadName(step), width)), { text: step.threadReason, style: "dim" });
    print(indent, ...cellsOf(step, width, indent));
    if (step.kind !== "side" || width === WIDTH) continue;
    for (const inner of step.steps) if (inner.kind !== "model") print(NESTED, ...cellsOf(inner, width, NESTED));
  }
}

/** `width` is where tool data and system prompts are cut. With any but the usual one, side calls are unfolded. */
export function viewSession(session: Session, width = WIDTH): void {
  const { inputTokens, outputTokens, costUsd } = session;
  const facts = {
    Session: session.id + (session.partial ? " (partial: a parent span never came, or content was cut)" : ""),
    User: session.userId,
    Service: [session.service, session.release, session.environment].filter(Boolean).join(", "),
    Started: `${when(session.startedAt.toISOString())}, for ${count(Math.round(session.durationMs / 1000))} s`,
    Size: `${counted(session.traceIds.length, "trace")}, ${counted(session.spanCount, "span")}`,
    Usage:
      inputTokens + outputTokens
        ? `${count(inputTokens)} tokens in, ${count(outputTokens)} out, ${dollars(costUsd)}`
        : "",
    Scores: Object.entries(session.scores)
      .map(([name, value]) => `${name} ${value}`)
      .join(", "),
  };
  printTable(Object.entries(facts).filter(([, text]) => text));
  print();
  printSteps(conversationOf(session), width);
}
