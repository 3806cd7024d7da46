import type { Session } from "../../schemas/session.js";
import { count, counted, dollars } from "../../text/figures.js";
import { type Cell, clip, print, printTable } from "../output.js";
import { when } from "./words.js";

const WIDTH = 300;

function stepsOf(
  { messages, toolCalls, modelCalls, retrievals }: Session,
  width: number,
): { seq: number; cells: Cell[] }[] {
  const json = (value: unknown): string => clip(typeof value === "string" ? value : JSON.stringify(value), width);
  const label = (text: string, failed = false): Cell => ({ text: `${text}: `, style: failed ? "red" : "bold" });
  return [
    ...messages.map(({ seq, role, text }) => ({
      seq,
      cells: [label(role), role === "system" ? clip(text, width) : text.replaceAll("\n", "\n    ")],
    })),
    ...toolCalls.map((call) => ({
      seq: call.seq,
      cells: [
        label(call.failed ? "tool failed" : "tool", call.failed),
        `${call.name} ${json(call.arguments)}\n    -> ${json(call.error || call.result)}`,
      ],
    })),
    ...modelCalls.flatMap(({ seq, failed, error }) =>
      failed ? { seq, cells: [label("model failed", true), json(error)] } : [],
    ),
    ...retrievals.map(({ seq, query, documents }) => ({
      seq,
      cells: [label("retrieval"), `${json(query)} (${counted(documents.length, "document")})`],
    })),
  ];
}

/** `width` is where tool data and system prompts are cut. */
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
  for (const { cells } of stepsOf(session, width).sort((a, b) => a.seq - b.seq)) print(...cells);
}
