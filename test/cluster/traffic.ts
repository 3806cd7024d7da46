/** Small conversations whose right counts are known. */
import { createHash } from "node:crypto";
import { otlpRequest } from "../../src/demo/otlp-request.js";
import type { RecordedSpan } from "../../src/demo/recorder.js";

export const SPANS_PER_TURN = 3;

interface Turn {
  session: string;
  turn?: number;
  atMs?: number;
  tool?: string;
  text?: string;
}

/** One trace, in the order of export. As with most SDKs, the root comes last, and only it names the session. */
export function spansOf({ session, turn = 0, atMs = Date.now(), tool = "search", text = "Where is it?" }: Turn) {
  const traceId = createHash("sha256").update(`${session} ${turn}`).digest("hex").slice(0, 32);
  const spanId = (index: number) => String(index).padStart(16, "0");
  const span = (index: number, name: string, attributes: RecordedSpan["attributes"]): RecordedSpan => ({
    traceId,
    spanId: spanId(index),
    ...(index > 1 && { parentSpanId: spanId(1) }),
    name,
    startMs: atMs,
    endMs: atMs,
    attributes: { "gen_ai.operation.name": name, ...attributes },
    events: [],
  });
  const said = (role: string, content: string) => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);
  return [
    span(2, "chat", {
      "gen_ai.input.messages": said("user", `${text} (${turn})`),
      "gen_ai.output.messages": said("assistant", `Let me look. (${turn})`),
    }),
    span(3, "execute_tool", { "gen_ai.tool.name": tool, "gen_ai.tool.call.result": text }),
    span(1, "invoke_agent", { "gen_ai.conversation.id": session }),
  ];
}

export const requestOf = (spans: RecordedSpan[]) => otlpRequest([{ release: "v1", spans }]);
