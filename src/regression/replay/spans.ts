/** Takes the spans that a replayed agent exports, through the collector and the assembly that production uses. */
import { unzipSync } from "node:zlib";
import { Hono } from "hono";
import type { Collector } from "../../collector/collector.js";
import { MAX_REQUEST_BYTES } from "../../collector/limits.js";
import { successBody } from "../../collector/otlp/replies.js";
import { assembleSession } from "../../detectors/assembly/assemble.js";
import { sessionRecordsOf } from "../../detectors/assembly/batches.js";
import type { AgentAnswer, AgentRequest } from "../../schemas/case.js";
import { messageOf } from "../../schemas/errors.js";
import type { Batch } from "../../schemas/records.js";
import { AgentFailure } from "./failures.js";
import { answerIn, turnCount } from "./from-session.js";

export interface SpanReceiver {
  app: Hono;
  /** Undefined if the spans show no step of an agent. */
  answer(request: AgentRequest): AgentAnswer | undefined;
}

export function createSpanReceiver(collector: Collector): SpanReceiver {
  const batches: Batch[] = [];
  const app = new Hono();
  for (const kind of ["traces", "logs", "metrics"] as const) {
    app.post(`/v1/${kind}`, async (c) => {
      const encoding = c.req.header("content-type")?.includes("json") ? "json" : "protobuf";
      const sent = Buffer.from(await c.req.arrayBuffer());
      try {
        const isPacked = /gzip|deflate/i.test(c.req.header("content-encoding") ?? "");
        const body = isPacked ? unzipSync(sent, { maxOutputLength: MAX_REQUEST_BYTES }) : sent;
        if (kind !== "metrics") batches.push(collector.collect({ kind, encoding, body, receivedAtMs: Date.now() }));
      } catch (error) {
        throw new AgentFailure("BadAnswer", `An export could not be read: ${messageOf(error)}`);
      }
      const headers = { "content-type": encoding === "json" ? "application/json" : "application/x-protobuf" };
      return new Response(successBody("traces", encoding, {}), { headers });
    });
  }
  return {
    app,
    answer({ input }) {
      // All that one run exports is one session, whether or not the agent names it.
      const parts = sessionRecordsOf(batches);
      const [first] = parts;
      if (!first) return undefined;
      const session = assembleSession({
        ...first,
        spans: parts.flatMap(({ spans }) => spans),
        logs: parts.flatMap(({ logs }) => logs),
      });
      if (session.modelCalls.length + session.toolCalls.length === 0 && !session.output) return undefined;
      // The spans resend the case's history, and that is not new.
      const asked = input.messages.filter(({ role }) => role === "user").length;
      return answerIn(session, Math.min(asked, turnCount(session)), Infinity);
    },
  };
}
