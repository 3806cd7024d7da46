/** The example agent as its own process, with the real OpenTelemetry SDK, against the starter signals. */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { examplePath } from "../../src/runtime/package.js";
import { loadSignalFiles } from "../../src/signal-files/read.js";
import { startTestServer, type TestServer } from "../support/server.js";

let server: TestServer;

beforeAll(async () => {
  const files = await loadSignalFiles([examplePath("starter/signals"), examplePath("support-agent/signals")]);
  server = await startTestServer({ signals: files.map(({ definition }) => definition) });
});

afterAll(() => server.close());

async function chat(env: Record<string, string>, ...lines: string[]) {
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    [examplePath("support-agent/chat.js"), ...lines],
    {
      env: { OTEL_EXPORTER_OTLP_ENDPOINT: server.url, ...env },
    },
  );
  const id = /session (\S+)/.exec(stderr)![1]!;
  await server.api.flush();
  const { verdicts } = await server.api.getSessionVerdicts({ id });
  expect(verdicts.filter(({ status }) => status === "error")).toEqual([]);
  const matched = verdicts.filter(({ status }) => status === "match").map(({ signalId }) => signalId);
  return { stdout, matched: matched.sort(), session: await server.api.getSession({ id }) };
}

test("a conversation that goes well is one session, and matches nothing", async () => {
  const { stdout, matched, session } = await chat({ AGENT_USER: "u1" }, "I want a refund", "A-10001", "Thanks!");
  expect(stdout).toMatch(/order number\?\nI've refunded \$34 .*\nYou're welcome/);
  expect(matched).toEqual([]);
  expect(session).toMatchObject({ service: "support-agent", release: "1.3.1", promptVersion: "4", partial: false });
  expect(session.traceIds).toHaveLength(3);
  expect(session.toolCalls.map(({ name }) => name)).toEqual(["lookup_order", "issue_refund"]);
});

test.each([
  ["1.3.0", ["Refund order A-10008"], ["false-refund", "refund-declined", "tool-error"]],
  ["1.3.1", ["Refund order A-10008"], ["refund-declined", "tool-error"]],
  [
    "1.2.0",
    ["Where is A-10004?", "What does the warranty cover?", "???", "Get me a human"],
    ["asks-for-a-person", "cut-off-answer", "empty-answer", "tool-loop"],
  ],
])("release %s with %j matches %j", async (release, lines, signals) => {
  expect((await chat({ AGENT_RELEASE: release }, ...lines)).matched).toEqual(signals);
});

test("it can use an OpenAI-compatible model, whose failure is a model error", async () => {
  const call = { id: "c1", type: "function", function: { name: "lookup_order", arguments: '{"orderId":"A-10001"}' } };
  const choices = [
    { finish_reason: "tool_calls", message: { content: null, tool_calls: [call] } },
    { finish_reason: "stop", message: { content: "It is a headlamp." } },
  ];
  const requests: { messages: object[] }[] = [];
  const model = createServer(async (request, response) => {
    requests.push(await json(request));
    const choice = choices.shift();
    response.writeHead(choice ? 200 : 500).end(JSON.stringify({ choices: [choice] }));
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void model.close());
  const env = { AGENT_MODEL: "small", OPENAI_BASE_URL: `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1` };
  const { stdout, matched } = await chat(env, "What is in A-10001?", "And its price?");
  expect(requests[1]?.messages.slice(2)).toEqual([
    { role: "assistant", content: "", tool_calls: [call] },
    { role: "tool", tool_call_id: "c1", content: expect.stringContaining("headlamp") },
  ]);
  expect(stdout).toMatch(/^It is a headlamp\.\nSorry/);
  expect(matched).toEqual(["model-error"]);
});
