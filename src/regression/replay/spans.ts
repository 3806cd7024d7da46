/** Takes the spans that a replayed agent exports, through the collector and the assembly that production uses. */
import { unzipSync } from "node:zlib";
import { Hono } from "hono";
import { createCollector } from "../../collector/collector.js";
import { MAX_REQUEST_BYTES } from "../../collector/limits.js";
import { CONTENT_TYPES, encodingOf, successBody } from "../../collector/otlp/replies.js";
import { createRedactor } from "../../collector/redaction/redactor.js";
import { loadConfig } from "../../runtime/settings.js";
import type { AgentAnswer, AgentRequest } from "../../schemas/case.js";
import { messageOf } from "../../schemas/errors.js";
import type { Batch, SpanRecord } from "../../schemas/records.js";
import type { Session, Step } from "../../schemas/session.js";
import { assembleSession, type Settings } from "../../sessions/assemble.js";
import { sessionRecordsOf } from "../../sessions/batches.js";
import { AgentFailure } from "./failures.js";
import { answerIn, startOf, turnCount } from "./from-session.js";

export interface SpanReader {
  settings: Settings;
  collect(kind: "traces" | "logs", encoding: "json" | "protobuf", body: Buffer): Batch;
}

/** A step with a span of its own happened in this run, even if it came before any span that shows the user's message. */
function withOwnStepsAfter(start: number, session: Session, spans: SpanRecord[]): Session {
  function moved<Item extends Step>(steps: Item[], kind: SpanRecord["kind"]): Item[] {
    const own = new Set(spans.filter((span) => span.kind === kind).map(({ spanId }) => spanId));
    return steps.map((step) =>
      step.seq < start && own.has(step.spanId) ? { ...step, seq: start + (step.seq + 1) / (start + 1) } : step,
    );
  }
  const { asides, toolCalls, modelCalls, retrievals } = session;
  return {
    ...session,
    asides: moved(asides, "model"),
    toolCalls: moved(toolCalls, "tool"),
    modelCalls: moved(modelCalls, "model"),
    retrievals: moved(retrievals, "retrieval"),
  };
}

export function createSpanReader(configFile: string | undefined): SpanReader {
  const settings = loadConfig({ file: configFile, only: ["attributes", "controlFlowErrors", "threads", "prices"] });
  // Spans are read as they were sent, like a JSON answer. Scoring scrubs both.
  const redactor = createRedactor({ ...settings.redaction, enabled: false, key: "" });
  const collector = createCollector({ config: settings, redactor });
  return {
    settings,
    collect: (kind, encoding, body) => collector.collect({ kind, encoding, body, receivedAtMs: Date.now() }),
  };
}

/** An OTLP/HTTP receiver that adds what it gets to `batches`. */
export function exportsApp({ collect }: SpanReader, batches: Batch[]): Hono {
  const app = new Hono();
  for (const kind of ["traces", "logs", "metrics"] as const) {
    app.post(`/v1/${kind}`, async (c) => {
      const encoding = encodingOf(c.req.header("content-type")) ?? "protobuf";
      const sent = Buffer.from(await c.req.arrayBuffer());
      try {
        const isPacked = /gzip|deflate/i.test(c.req.header("content-encoding") ?? "");
        const body = isPacked ? unzipSync(sent, { maxOutputLength: MAX_REQUEST_BYTES }) : sent;
        if (kind !== "metrics") batches.push(collect(kind, encoding, body));
      } catch (error) {
        throw new AgentFailure("BadAnswer", `An export could not be read: ${messageOf(error)}`);
      }
      const headers = { "content-type": CONTENT_TYPES[encoding] };
      return new Response(successBody("traces", encoding, {}), { headers });
    });
  }
  return app;
}

/** Undefined if the spans show no step of an agent. */
export function answerFrom(batches: Batch[], { input }: AgentRequest, settings: Settings): AgentAnswer | undefined {
  // All that one run exports is one session, whether or not the agent names it.
  const parts = sessionRecordsOf(batches);
  const [first] = parts;
  if (!first) return undefined;
  const spans = parts.flatMap((part) => part.spans);
  const session = assembleSession({ ...first, spans, logs: parts.flatMap((part) => part.logs) }, settings);
  if (session.modelCalls.length + session.toolCalls.length === 0 && !session.output) return undefined;
  // The spans resend the case's history, and that is not new.
  const asked = input.messages.filter(({ role }) => role === "user").length;
  const turn = Math.min(asked, turnCount(session));
  return answerIn(withOwnStepsAfter(startOf(session, turn), session, spans), turn, Infinity);
}
