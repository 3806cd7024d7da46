import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { tracing } from "@opentelemetry/sdk-node";
import { afterAll, beforeAll, expect, it } from "vitest";
import { chat, logRecord, logs, says } from "../support/otlp.js";
import { startTestServer, type TestServer } from "../support/server.js";

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer();
});
afterAll(() => server.close());

it.each([
  ["json", JsonExporter, "none"],
  ["json-gzip", JsonExporter, "gzip"],
  ["protobuf-gzip", ProtobufExporter, "gzip"],
])("takes what OpenTelemetry's own exporter sends as %s", async (id, Exporter, compression) => {
  const exporter = new Exporter({ url: `${server.url}/v1/traces`, compression });
  const provider = new tracing.BasicTracerProvider({ spanProcessors: [new tracing.BatchSpanProcessor(exporter)] });
  const attributes = chat([says("user", "Ça va ?")], [says("assistant", "Oui.")], {
    "session.id": id,
    "gen_ai.usage.input_tokens": 7,
  });
  provider.getTracer("agent").startSpan("chat", { attributes }).end();
  await provider.shutdown();
  await server.api.flush();
  expect(await server.api.getSession({ id })).toMatchObject({ output: "Oui.", inputTokens: 7 });
});

it("makes a session of a coding agent's logs, and counts the logs that it drops", async () => {
  const event = (number: number, name: string, fields = {}) =>
    logRecord(number, "", name, { "event.name": name, "session.id": "coding", ...fields }, { traceId: "", spanId: "" });
  const failure = { tool_name: "Bash", success: "false", error: "exit 1" };
  await server.send(JSON.stringify(logs([logRecord(1, "", "GET /"), event(2, "tool_decision")])), "/v1/logs");
  const events = [
    event(1, "user_prompt", { prompt: "Fix it" }),
    event(2, "api_request"),
    event(3, "tool_result", failure),
  ];
  for (const one of events) await server.send(JSON.stringify(logs([one])), "/v1/logs");
  await server.api.flush();
  expect(await server.api.getSession({ id: "coding" })).toMatchObject({
    messages: [{ text: "Fix it" }],
    modelCalls: [{ turn: 1 }],
    toolCalls: [{ name: "Bash", failed: true }],
  });
  expect((await server.api.getStatus({})).logs.dropped).toBe(2);
});
