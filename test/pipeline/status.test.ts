import { afterAll, beforeAll, expect, test } from "vitest";
import { HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { runCli } from "../support/cli.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { otlp, TOOL_ERROR, turn, turns } from "../support/traffic.js";

let server: TestServer;
let aheadMs = 0;
const atMs = Date.now() - MINUTE_MS;
const findings = async () => (await server.api.getStatus()).findings.join("\n");

beforeAll(async () => {
  server = await startTestServer({ now: () => Date.now() + aheadMs });
});
afterAll(() => server.close());

// One story, in order: each test goes on from the one before.
test("an empty server says where to point the exporter", async () => {
  expect(await findings()).toMatch(/^No span has arrived.*OTEL_EXPORTER_OTLP_ENDPOINT.*\nNo signal is defined/);
});

test("an export that was refused whole is explained", async () => {
  await expect(server.send("not OTLP")).rejects.toThrow("400");
  expect(await findings()).toMatch(/^1 export got 400 .* not OTLP/);
});

test("spans that wait for their quiet period are explained, and so are refused ones", async () => {
  const detectors = {
    fires: { detector: TOOL_ERROR },
    narrow: { scope: 'release == "none"', detector: TOOL_ERROR },
    quiet: { detector: { rule: "false" } },
    broken: { detector: { rule: "scores.missing < 1.0" } },
    unjudged: { detector: { judge: { rubric: "The agent is rude." } } },
  };
  for (const [id, fields] of Object.entries(detectors)) await server.api.applySignal(signalOf({ id, ...fields }));
  const whole = { user: "u", release: "v1", atMs };
  await server.send(turns({ ...whole, session: "a", tools: ["Boom"] }, { ...whole, session: "b" }));
  await server.send(turns({ ...whole, session: null }));
  const bare = turn({ session: "c", atMs }).slice(-1);
  await server.send(otlp([...bare, ...bare.map((span) => ({ ...span, traceId: "0".repeat(32) }))]));
  expect(await server.api.getStatus()).toMatchObject({
    spans: { accepted: 8, rejected: 1, reasons: [{ reason: "invalid trace or span id", count: 1 }] },
    dialects: [{ spans: 8 }],
    backlog: { queued: 4, due: 0 },
  });
  expect(await findings()).toMatch(/invalid trace or span id[\s\S]*quiet for 2m.*signals flush/);
});

test("a worker that has fallen behind, and an agent that has gone silent, are findings", async () => {
  aheadMs = 2 * HOUR_MS;
  expect(await findings()).toMatch(/No span has arrived since[\s\S]*Evaluation is behind by 4 sessions/);
});

test("each gap has its share and its fix, and each funnel says where it runs dry", async () => {
  await server.api.flush();
  await server.api.applySignal(signalOf({ id: "late", detector: TOOL_ERROR }));
  const { sessions, signals, backlog } = await server.api.getStatus();
  expect(sessions.missing).toEqual([
    { field: "sessionId", sessions: 1, share: 0.25, fix: expect.stringContaining("gen_ai.conversation.id") },
    { field: "userId", sessions: 1, share: 0.25, fix: expect.stringContaining("user.id") },
    { field: "release", sessions: 1, share: 0.25, fix: expect.stringContaining("service.version") },
    { field: "content", sessions: 1, share: 0.25, fix: expect.stringContaining("CAPTURE_MESSAGE_CONTENT") },
  ]);
  expect(backlog).toMatchObject({ queued: 0, judge: 3 });
  expect(Object.fromEntries(signals.map(({ id, note, needsAttention }) => [id, [note, needsAttention]]))).toEqual({
    fires: [null, false],
    narrow: [expect.stringContaining("No session is in its scope"), false],
    quiet: [expect.stringContaining("has matched nothing"), false],
    broken: [expect.stringMatching(/failed on 4 sessions.*missing/), true],
    unjudged: [expect.stringContaining("judge is not being asked"), true],
    late: [expect.stringContaining("signals backfill late"), true],
  });
});

test("the command prints the funnel and the findings", async () => {
  const { code, stdout } = await runCli(["status", "--url", server.url]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^fires +4 +4 +0 +0 +0 +4 +1$/m);
  expect(stdout).toContain("! 25% of sessions have no release");
});
