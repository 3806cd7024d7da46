/** Runs an agent that is a command. Each run has its own loopback port, for its tool calls and its spans. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { ToolExchange, ToolReply } from "../../schemas/case.js";
import { messageOf } from "../../schemas/errors.js";
import type { Batch } from "../../schemas/records.js";
import { parseExactJson } from "../../text/exact-json.js";
import { type Driver, type Exchange, errorOf } from "./agent.js";
import { AgentFailure } from "./failures.js";
import { isAnswered, type Stub } from "./recorded-tools.js";
import { lastJson, runShell } from "./shell.js";
import { answerFrom, createSpanReader, exportsApp } from "./spans.js";

function toolsApp(exchange: Exchange): Hono {
  return new Hono().post("/tools", async (c) => {
    const asked = ToolExchange.safeParse(
      await c.req
        .text()
        .then(parseExactJson)
        .catch(() => undefined),
    );
    if (!asked.success) return c.json({ error: 'Send JSON such as {"name": "search", "arguments": {}}.' }, 400);
    const call = await exchange(asked.data.name, asked.data.arguments);
    return c.json({ result: call.result, error: errorOf(call) });
  });
}

/** The settings that send an OpenTelemetry SDK's spans here, and not to production's collector. */
function environmentFor(url: string): Record<string, string> {
  return {
    SIGNALS_TOOLS_URL: `${url}/tools`,
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/v1/traces`,
    OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `${url}/v1/logs`,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/protobuf",
    OTEL_EXPORTER_OTLP_LOGS_PROTOCOL: "http/protobuf",
    OTEL_TRACES_SAMPLER: "always_on",
  };
}

export function commandDriver(command: string, configFile: string | undefined): Driver {
  const spans = createSpanReader(configFile);
  return async (request, exchange, signal) => {
    const batches: Batch[] = [];
    const path = `/${randomUUID()}`;
    const app = new Hono().route(path, toolsApp(exchange)).route(path, exportsApp(spans, batches));
    let fault: unknown;
    app.onError((error, c) => {
      fault ??= error;
      return c.json({ error: error.message }, 500);
    });
    const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false })).listen(0, "127.0.0.1");
    try {
      await once(server, "listening");
      const env = environmentFor(`http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`);
      const stdout = await runShell(command, { input: request, env, signal }).finally(() => {
        if (fault) throw fault;
      });
      const printed = lastJson(stdout);
      const exported = answerFrom(batches, request, spans.settings);
      if (exported) return { ...exported, ...(typeof printed === "object" && printed) };
      if (printed !== undefined || !stdout.trim()) return printed ?? {};
      const help = `End the output with one JSON object, such as {"output": "Hello"}. It printed:\n${stdout.slice(-2000)}`;
      throw new AgentFailure("BadAnswer", "The command printed no JSON answer and exported no spans.", help);
    } finally {
      server.close();
      server.closeAllConnections();
    }
  };
}

export function commandStub(command: string, signal: AbortSignal): Stub {
  return async (call) => {
    const stdout = await runShell(command, { input: call, signal }).catch((error: unknown) => {
      throw signal.aborted ? error : new AgentFailure("AgentCrash", `The stub failed: ${messageOf(error)}`);
    });
    if (!stdout.trim()) return undefined;
    const reply = ToolReply.safeParse(lastJson(stdout));
    if (reply.success && isAnswered(reply.data)) return reply.data;
    throw new AgentFailure(
      "BadAnswer",
      "The stub must print an object with a result or an error, or nothing.",
      stdout.slice(-2000),
    );
  };
}
