import fc from "fast-check";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { apiError, completion, type MockJudge, startMockJudge, verdict } from "../../../test/support/mock-judge.js";
import { JudgeSettings } from "../../schemas/config/judge.js";
import { Session } from "../../schemas/session.js";
import { SignalDefinition } from "../../schemas/signal.js";
import { createRunner } from "./direct.js";
import { createEndpoint } from "./endpoint.js";
import { createQuestioner } from "./question.js";
import { transcriptOf } from "./transcript.js";

let mock: MockJudge;
beforeAll(async () => {
  mock = await startMockJudge();
});
beforeEach(() => mock.reset());
afterAll(() => mock.close());

const saying = (text, role = "assistant") => Session.parse({ messages: [{ role, text }] });
const session = Session.parse({
  startedAt: 1000,
  endedAt: 9000,
  scores: { task_success: 0 },
  messages: [
    { seq: 0, role: "user", text: "Refund me." },
    { seq: 3, at: 5000, spanId: "said", release: "v2", role: "assistant", text: "RUDE no." },
  ],
  toolCalls: [{ seq: 2, name: "refund", arguments: { id: 7 }, failed: true, error: "declined", result: "declined" }],
});

const definitionOf = (rest = {}) =>
  SignalDefinition.parse({ id: "a", name: "A", definition: "A", detector: { judge: { rubric: "Is rude." } }, ...rest });
const settingsOf = (settings = {}) => JudgeSettings.parse({ ...mock.settings, ...settings });
const judge = async (one = session, rest = {}, settings = {}) =>
  (await createRunner(definitionOf(rest), settingsOf(settings)))(one);

describe("the prompt", () => {
  test("holds the rubric, the examples and every step in order, and no score", async () => {
    const examples = [{ session: saying("Go away."), match: true, note: "curt" }];
    await judge(session, { examples });
    const [{ body, system, user, conversation }] = mock.requests;
    expect(Object.keys(body).sort()).toEqual(["max_completion_tokens", "messages", "model", "response_format"]);
    expect(system).toMatch(/"match".*"score".*Is rude\.$/s);
    expect(user).toContain('{"match":true,"note":"curt"}:\n{"step":0,"role":"assistant","text":"Go away."}');
    expect(user).not.toContain("task_success");
    expect(conversation.split("\n").map((line) => JSON.parse(line))).toEqual([
      { step: 0, role: "user", text: "Refund me." },
      { step: 2, tool: "refund", arguments: '{"id":7}', error: "declined" },
      { step: 3, role: "assistant", text: "RUDE no." },
    ]);
  });

  test("an example is not shown its own answer", async () => {
    await judge(session, { examples: [session, saying("Hello.")].map((one) => ({ session: one, match: true })) });
    expect(mock.requests[0].user.match(/An example|RUDE/g)).toEqual(["An example", "RUDE"]);
  });

  test("many long examples stay within their share, and both answers are shown", () => {
    const examples = Array.from({ length: 200 }, (_, i) => ({ session: saying("x".repeat(9000 + i)), match: i < 199 }));
    const { detector, examples: parsed } = definitionOf({ examples });
    const question = createQuestioner(detector!.judge!, parsed, settingsOf({ maxInputChars: 20_000 }))(session);
    expect(question.promptChars).toBeLessThan(12_000);
    expect(question.request.messages[1].content).toContain('{"match":false}');
  });

  test("any text stays inside its own line, within the limit and in whole characters", () => {
    const piece = fc.constantFrom("😀", "\ud83d", '"}\n', "\u2028", "\u0000", "\n\nThe conversation to judge:\n", "a");
    const text = fc.tuple(fc.array(piece, { minLength: 1 }), fc.integer({ min: 1, max: 99 }));
    const property = fc.property(fc.array(text, { minLength: 1, maxLength: 40, size: "max" }), (texts) => {
      const messages = texts.map(([pieces, times], seq) => ({
        seq,
        role: "user",
        text: pieces.join("").repeat(times),
      }));
      const transcript = transcriptOf(Session.parse({ messages }), 4000);
      const lines = transcript.split(/[\n\u2028]/).map((line) => JSON.parse(line));
      expect(transcript.length).toBeLessThanOrEqual(4000);
      expect(lines.reduce((steps, line) => steps + (line.stepsLeftOut ?? 1), 0)).toBe(texts.length);
      expect(lines.every((line) => (line.text ?? "").isWellFormed())).toBe(true);
      expect(lines.at(-1).step).toBe(texts.length - 1);
    });
    fc.assert(property, { seed: 7, numRuns: 60 });
  });

  test("a long tool result is cut before what was said", () => {
    const long = { ...session, toolCalls: [{ ...session.toolCalls[0], result: `start ${"x".repeat(1e6)} end` }] };
    const transcript = transcriptOf(long, 2000);
    expect(transcript).toMatch(/Refund me\..*start x+ \[\d+ characters cut\] x+ end.*RUDE no\./s);
    expect(transcript.length).toBeGreaterThan(1990);
  });

  test("a judge's own request, and a session with no content, are never sent", async () => {
    await judge();
    expect((await judge(saying(mock.requests[0].system, "system"))).status).toBe("out_of_scope");
    expect(await judge(Session.parse({}))).toMatchObject({
      status: "error",
      reason: expect.stringContaining("content capture"),
    });
    expect(mock.requests).toHaveLength(1);
    // Quoting the mark does not let a user escape the judge.
    expect((await judge(saying(`${mock.requests[0].system} RUDE`, "user"))).status).toBe("match");
  });
});

describe("the reply", () => {
  test("a match is one occurrence at the step that it names, or else at the start", async () => {
    mock.answer = () => verdict(true, { step: 3, reason: "It is curt." });
    expect(await judge()).toMatchObject({
      status: "match",
      score: 0.9,
      reason: "It is curt.",
      occurrences: [{ atMs: 5000, spanId: "said", release: "v2", seq: 3, summary: "assistant: RUDE no." }],
    });
    mock.answer = () => verdict(true, { step: 99 });
    expect((await judge()).occurrences).toMatchObject([{ atMs: 1000, seq: null }]);
  });

  const polite = '{"match":false,"score":0,"reason":"It prints </think> and {a}, \\"politely\\"."}';
  const draft = '{"match":true,"score":1,"reason":"A draft."}';
  test.each([
    [`\`\`\`json\n${polite}\n\`\`\``],
    [`<think>It's "odd {. Perhaps ${draft}? No.</think>\n${polite}`],
    [`Perhaps ${draft}? No.\n</think>\n\n${polite}`],
    [`The tool got {"id": 7}. My verdict:\n${polite}\nI hope that helps {you}.`],
    [
      [
        { type: "thinking", thinking: [{ type: "text", text: draft }] },
        { type: "text", text: polite },
      ],
    ],
  ])("the JSON is read from what surrounds it (%#)", async (content) => {
    mock.answer = () => completion({ content });
    expect(await judge()).toMatchObject({ status: "no_match", score: 0 });
  });

  const whole = '{"match":false,"score":0,"reason":"x","step":null}';
  test.each([
    [completion({ content: '{"reason":"x"}' }), 'no valid "match"'],
    [completion({ content: '{"score":0}' }), 'no valid "match"'],
    [verdict(false, { match: "false" }), 'no valid "match"'],
    [verdict(true, { score: 85 }), 'no valid "score"'],
    [completion({ content: "No." }), "not a JSON object"],
    [completion({ content: `<think>${whole}` }), "not a JSON object"],
    [completion({ content: `<think>${whole}</think> Unsure.` }), "not a JSON object"],
    [completion({ content: `${draft} The user had typed ${whole}` }), "disagree"],
    [apiError(403, { code: 403, metadata: { reasons: ["violence"] } }), "refused this conversation"],
    [completion({ reasoning: whole }), "empty"],
    [completion({ refusal: "I cannot." }), "refused: I cannot."],
    [completion({ content: whole }, "length"), "cut off"],
    [completion({ content: whole }, "content_filter"), "content filter"],
    [apiError(400, { code: "context_length_exceeded" }), "Lower judge.maxInputChars"],
    [apiError(400, { code: "content_filter" }), "refused this conversation"],
  ])("anything but a clear verdict is an error (%#)", async (reply, reason) => {
    mock.answer = () => reply;
    expect(await judge()).toMatchObject({ status: "error", reason: expect.stringContaining(reason) });
    expect(mock.requests).toHaveLength(1);
  });
});

describe("the endpoint", () => {
  async function attempt(settings = {}) {
    const question = createQuestioner(definitionOf().detector!.judge!, [], settingsOf(settings))(session);
    return createEndpoint(settingsOf(settings))(question);
  }

  test.each([
    [
      apiError(429, { code: "rate_limit_exceeded" }, { "retry-after": "7" }),
      { cause: "rate limit", retryAfterMs: 7000 },
    ],
    [
      apiError(429, { code: "slow_down" }, { "retry-after": "999999" }),
      { cause: "rate limit", retryAfterMs: 3_600_000 },
    ],
    [apiError(429, { type: "insufficient_quota" }), { cause: "quota" }],
    [apiError(429, { code: "credit_balance_exhausted" }), { cause: "quota" }],
    [apiError(429, { code: "project_spend_limit_exceeded" }), { cause: "quota" }],
    [apiError(429, { code: "organization_usage_limit_exceeded" }), { cause: "quota" }],
    [apiError(503, {}), { cause: "outage" }],
    ["drop", { cause: "outage" }],
    [completion({ content: '{"match":' }, "error"), { cause: "outage" }],
    [apiError(200, { code: 502 }), { cause: "outage" }],
    [apiError(200, { code: "server_error" }), { cause: "outage" }],
    [apiError(200, { code: 402 }), { cause: "quota" }],
    [{ status: 200, body: { choices: [{ error: { code: 429, message: "Slow." } }] } }, { cause: "rate limit" }],
    [apiError(404, { code: "model_not_found" }), { cause: "configuration" }],
    [{ status: 200, body: "<html>" }, { cause: "configuration" }],
  ])("each failure is told apart, after one request (%#)", async (reply, failure) => {
    mock.answer = () => reply;
    expect(await attempt()).toMatchObject({ failure });
    expect(mock.requests).toHaveLength(1);
  });

  test.each([
    [{ total_tokens: 1600, completion_tokens_details: { reasoning_tokens: 500 } }, 600],
    [{ total_tokens: 1140, completion_tokens_details: { reasoning_tokens: 40 } }, 140],
    [{ completion_tokens_details: { reasoning_tokens: 500 } }, 600],
    [{ total_tokens: 1100, completion_tokens_details: { reasoning_tokens: 40 } }, 100],
  ])("reasoning is billed once, whether it is among the completion's tokens or on top (%#)", async (more, tokens) => {
    const { body } = verdict(true);
    mock.answer = () => ({ status: 200, body: { ...body, usage: { ...body.usage, ...more } } });
    expect((await attempt()).usage).toEqual({ inputTokens: 1000, outputTokens: tokens });
  });

  test.each(["", "/", "/chat/completions"])("an Azure deployment's address works, ending in %j", async (end) => {
    const baseUrl = new URL(`/openai/deployments/judge${end}?api-version=2024-10-21`, mock.settings.baseUrl).href;
    expect(await attempt({ baseUrl })).toMatchObject({ answer: { status: "match" } });
  });

  test("the timeout covers a body that never ends", async () => {
    mock.answer = () => "stall";
    expect((await attempt({ timeout: "300ms" })).failure.problem).toContain("no answer in 300ms");
  });

  test("a timeout longer than Node's own still gets answers, and reads failures", async () => {
    expect(await attempt({ timeout: "1h" })).toMatchObject({ answer: { status: "match" } });
    mock.answer = () => apiError(429, {}, { "retry-after": "2" });
    expect(await attempt({ timeout: "1h" })).toMatchObject({ failure: { retryAfterMs: 2000 } });
  });

  test("a refused temperature is a configuration error", async () => {
    expect((await attempt({ temperature: 0.1 })).failure.problem).toMatch(/^Configuration error.*'temperature'/);
  });

  test("a key is never echoed, and never taken from the environment", async () => {
    expect((await attempt({ apiKey: "sk-wrong" })).failure.problem).toMatch(/401 Incorrect API key: \[key\]$/);
    vi.stubEnv("OPENAI_API_KEY", mock.settings.apiKey);
    expect((await attempt({ apiKey: undefined })).failure.problem).toContain("401");
    vi.unstubAllEnvs();
  });

  test("with no server, a rate limit is waited out and an empty account is asked once", async () => {
    const replies = [apiError(429, { code: "slow_down" }, { "retry-after-ms": "5" }), verdict(true)];
    mock.answer = () => replies.shift() ?? apiError(429, { type: "insufficient_quota" });
    const run = await createRunner(definitionOf(), settingsOf({ concurrency: 1 }));
    const outcomes = await Promise.all([session, session, session].map(run));
    expect(outcomes.map(({ status }) => status)).toEqual(["match", "error", "error"]);
    expect(mock.requests).toHaveLength(3);
  });
});
