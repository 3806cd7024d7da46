import { z } from "zod";
import { cutMiddle } from "../../alerts/dispatch/samples.js";
import { routes } from "../../schemas/api/index.js";
import type { Session } from "../../schemas/session.js";

/** About 12,000 tokens, well below where coding agents cut a tool's answer off. */
const PAGE_CHARACTERS = 48_000;

export const SessionPageInput = routes.getSession.input.extend({
  fromSeq: z.int().min(0).default(0).describe("The first step to show; a page ends with the next one's nextSeq"),
  maxText: z.int().min(100).max(40_000).default(4000).describe("A longer field is cut in the middle"),
});

/** Empty fields are left out, and a long one becomes shortened text. */
function compact(fields: object, maxText: number): object {
  const entries = Object.entries(fields).flatMap(([name, value]) => {
    const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
    return text === "" ? [] : [[name, text.length > maxText ? cutMiddle(text, maxText) : value]];
  });
  return Object.fromEntries(entries);
}

export function pageOfSession(session: Session, { fromSeq, maxText }: { fromSeq: number; maxText: number }): object[] {
  const { messages, asides, feedback, modelCalls, toolCalls, retrievals, ...fields } = session;
  const steps = Object.entries({ modelCalls, messages, asides, toolCalls, retrievals, feedback })
    .flatMap(([list, members]) => members.map(({ traceId, spanId, release, at, ...step }) => ({ list, ...step })))
    .filter(({ seq }) => seq >= fromSeq)
    .sort((a, b) => a.seq - b.seq);
  const lines = fromSeq === 0 ? [compact(fields, maxText)] : [];
  let characters = 0;
  for (const step of steps) {
    // Feedback has the `seq` of the answer that it rates, so no page can begin with it.
    if (characters > PAGE_CHARACTERS && step.list !== "feedback") return [...lines, { nextSeq: step.seq }];
    const line = compact(step, maxText);
    characters += JSON.stringify(line).length;
    lines.push(line);
  }
  return lines;
}
