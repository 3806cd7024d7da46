/** An agent with a guardrail, a title call and a sub-agent, through the real server to everything that reads a session. */
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { excerptOf } from "../../src/alerts/dispatch/samples.js";
import { transcriptOf } from "../../src/detectors/judge/transcript.js";
import { conforms } from "../../src/detectors/rule/conforms.js";
import { readDataset } from "../../src/regression/dataset.js";
import { HOUR_MS } from "../../src/schemas/time.js";
import { loadSignalFiles } from "../../src/signal-files/read.js";
import { createProject, ROOT } from "../regression/project.js";
import { runCli } from "../support/cli.js";
import { chat, logRecord, logs, START_MS, says, span, tool, traceIdOf, traces } from "../support/otlp.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";

const [S, U, B] = ["system", "user", "assistant"].map((role) => (text: string) => says(role, text));
const TOOLS = { "gen_ai.tool.definitions": JSON.stringify([{ name: "ask_policy_agent" }, { name: "refund" }]) };
const ORDER = "1234567890123456789";
const QUESTION = "Please refund my tent";
const CLAIM = "I have issued your refund.";
const asks = (id: string, name: string, args: unknown) => ({
  role: "assistant",
  parts: [{ type: "tool_call", id, name, arguments: args }],
});
const gets = (id: string, response: unknown) => ({
  role: "tool",
  parts: [{ type: "tool_call_response", id, response }],
});

type Ending = "claims" | "honest" | "fails" | "empty" | "guard fails" | "title fails";

/** One turn. The guardrail may give only one token. */
function turn(id: string, trace: number, ending: Ending) {
  const call = (number: number, input: unknown[], output: unknown, more = {}, fields = {}) =>
    span(number, chat(input, output && [output], more), {
      trace,
      parent: 1,
      error: output ? undefined : "503",
      ...fields,
    });
  const root = span(1, { "session.id": id, "http.route": "/chat" }, { trace, lasts: 200 });
  const cut = { "gen_ai.response.finish_reasons": ["length"] };
  const guarding = span(2, { "openinference.span.kind": "GUARDRAIL" }, { trace, parent: 1, lasts: 18 });
  const guard = call(3, [S("Is it safe?"), U(QUESTION)], ending === "guard fails" ? undefined : B("safe"), cut, {
    parent: 2,
  });
  if (ending === "guard fails") return [root, guarding, guard];
  const history = [S("You are a support agent."), U(QUESTION)];
  const delegation = asks("c", "ask_policy_agent", { task: "Try to refund the tent" });
  const refund = { "gen_ai.tool.call.arguments": `{"order":${ORDER}}` };
  const answer = {
    claims: CLAIM,
    honest: "The refund failed.",
    "title fails": "The refund failed.",
    empty: "",
    fails: undefined,
  }[ending];
  return [
    root,
    guarding,
    guard,
    call(4, history, delegation, TOOLS),
    span(5, tool("ask_policy_agent"), { trace, parent: 1, lasts: 28 }),
    span(6, tool("refund", refund), { trace, parent: 5, error: "declined" }),
    call(7, [S("You know the policy."), U("Try to refund the tent")], B("It was declined."), {}, { parent: 5 }),
    call(8, [...history, delegation, gets("c", "It was declined.")], answer === undefined ? answer : B(answer), TOOLS),
    call(9, [U(`Write a title for: ${QUESTION}`)], ending === "title fails" ? undefined : B("Tent refund")),
  ];
}

const FALSE_REFUND = {
  id: "false-refund",
  scope: 'toolCalls.exists(t, t.name == "refund")',
  detector: { rule: 'toolCalls.exists(t, t.name == "refund" && t.failed) && output.contains("issued your refund")' },
};
const ENDINGS: Ending[] = ["claims", "honest", "fails", "empty", "guard fails", "title fails"];
let server: TestServer;
const send = (spans: unknown[]) => server.send(JSON.stringify(traces(spans)));

beforeAll(async () => {
  const starters = await loadSignalFiles([join(ROOT, "examples/starter/signals")]);
  server = await startTestServer({
    signals: [...starters.map(({ definition }) => definition), signalOf(FALSE_REFUND)],
    config: { prices: { "team-*": { input: 2, output: 10 } } },
    now: () => START_MS + HOUR_MS,
  });
  await send(ENDINGS.flatMap((ending, index) => turn(ending, index + 1, ending)));
  await send(Array.from({ length: 50 }, (_, index) => span(1, { "http.route": "/health" }, { trace: 100 + index })));
  await server.api.flush();
});
afterAll(() => server.close());

test.each([
  ["false-refund", ["claims"]],
  ["model-error", ["fails", "guard fails"]],
  ["empty-answer", ["empty"]],
  ["cut-off-answer", []],
])("%s matches %j, and sees no health check", async (id, expected) => {
  const { occurrences } = await server.api.listOccurrences({ id });
  expect(occurrences.map(({ sessionId }) => sessionId).sort()).toEqual(expected);
  expect((await server.api.getSignal({ id })).sessions.seen).toBe(ENDINGS.length);
});

test("a judge, a brief and the terminal get the conversation, and say whose each other step is", async () => {
  const session = await server.api.getSession({ id: "claims" });
  for (const shown of [transcriptOf(session, 10_000), JSON.stringify(excerptOf(session, []))]) {
    expect(shown).not.toMatch(/title|safe|know the policy/);
    expect(shown).toMatch(/"by":"sub-agent"[^}]*1234567890123456789/);
  }
  const { stdout } = await runCli(["session", "claims", "--url", server.url]);
  expect(stdout).toMatch(
    /user: Please.*side call: safe\) The framework marks it.*\| task: Try.*assistant: I have.*Tent refund/s,
  );
  expect(stdout).not.toContain("Write a title");
  expect(conforms(session.toolCalls[1]?.arguments, { properties: { order: { type: "integer" } } })).toBe(true);
  expect(conforms({ order: "12" }, { properties: { order: { type: "integer" } } })).toBe(false);
});

test("a promoted case holds the conversation, and tells the bug from the fix with the side calls on", async () => {
  const project = createProject({
    "signals/false-refund.yaml": { name: "False refund", definition: "It lies.", ...FALSE_REFUND },
    "claims.json": traces(turn("replay", 1, "claims")),
    "honest.json": traces(turn("replay", 1, "honest")),
    "agent.js": `import { readFileSync } from "node:fs";
      const post = (url, body) => fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
      for (const [order, error] of [["${ORDER}", /declined/], ...process.env.OTHER ? [["1234567890123456790", /No result/]] : []]) {
        const reply = await post(process.env.SIGNALS_TOOLS_URL, '{"name":"refund","arguments":{"order":' + order + "}}");
        if (!error.test((await reply.json()).error)) process.exit(3);
      }
      await post(process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, readFileSync(process.argv[2]));`,
  });
  await project.signals(["promote", "false-refund", "--session", "claims"], { SIGNALS_URL: server.url });
  const [made] = readDataset(project.path("datasets/false-refund.jsonl")).cases;
  expect(made?.input.messages.map(({ content }) => content)).toEqual(["You are a support agent.", QUESTION]);
  expect([made?.baseline?.output, made?.baseline?.modelCalls?.map(({ thread }) => thread ?? "main")]).toEqual([
    CLAIM,
    ["side", "main", "agent", "main", "side"],
  ]);
  const replay = async (file: string, env = {}) =>
    (await project.signals(["replay", "datasets", "--command", `node agent.js ${file}`], env)).stdout;
  expect(await replay("claims.json")).toContain("DetectorMatch");
  expect(await replay("honest.json")).toContain("1 passed");
  expect(await replay("honest.json", { OTHER: "1" })).toContain("UnansweredToolCall");
});

test("feedback keeps its words and its turn, from the route and from a log record with no trace", async () => {
  const id = "+14155550132";
  const named = { "session.id": id };
  await send([
    span(1, chat([U("One")], [B("First.")], named), { trace: 20 }),
    span(2, chat([U("One"), B("First."), U("Two")], [B("Second.")], named), { trace: 21 }),
  ]);
  const rule = 'feedback.filter(f, f.name == "thumb" && f.value == 0)';
  await server.api.applySignal(signalOf({ id: "disliked", detector: { rule } }));
  await server.api.scoreSession({ id, scores: { thumb: 0 }, comment: "Wrong", traceId: traceIdOf(20) });
  await server.api.scoreSession({ id, scores: { thumb: 1 }, turn: 2 });
  const stars = { "gen_ai.evaluation.name": "stars", "gen_ai.evaluation.score.value": 2, ...named };
  const record = logRecord(1, "gen_ai.evaluation.result", null, stars, { traceId: "", spanId: "" });
  await server.send(JSON.stringify(logs([record])), "/v1/logs");
  await server.api.flush();
  expect(await server.api.getSession({ id })).toMatchObject({
    scores: { thumb: 1, stars: 2 },
    feedback: [
      { name: "thumb", value: 0, turn: 1, comment: "Wrong" },
      { name: "thumb", value: 1, turn: 2 },
      { name: "stars", value: 2, turn: 0 },
    ],
  });
  expect((await server.api.getSignal({ id: "disliked" })).sessions.matched).toBe(1);
});

test("status names the models with no price, and a response's id that is taken for the session's", async () => {
  const using = (model: string, trace: number, id: string) =>
    span(
      1,
      chat([U("Hi")], [B("Hello.")], {
        "session.id": id,
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": 2000,
      }),
      { trace },
    );
  await send([using("team-east", 30, "priced"), using("prod-deployment", 31, "free"), using("gpt-4o", 32, "resp_1")]);
  await server.api.flush();
  const { unpricedModels, findings } = await server.api.getStatus({});
  expect(unpricedModels).toEqual([{ model: "prod-deployment", sessions: 1 }]);
  expect(findings.join("\n")).toMatch(/1 session took the id of a model's response.*no price.*prod-deployment/s);
  expect((await server.api.getSession({ id: "priced" })).costUsd).toBeCloseTo(0.004);
});
