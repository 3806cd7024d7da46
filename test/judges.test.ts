import { rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { advanceBackfills } from "../src/detectors/backfill.js";
import { readJudgeStatus } from "../src/detectors/judge/status.js";
import { createJudgeWorker } from "../src/detectors/judge/worker.js";
import { evaluateAll } from "../src/detectors/worker.js";
import { DAY_MS, HOUR_MS } from "../src/schemas/time.js";
import { apiError, completion, type MockJudge, startMockJudge, verdict } from "./support/mock-judge.js";
import { signalOf, startTestServer, type TestServer, tempFolder } from "./support/server.js";
import { TOOL_ERROR, turns } from "./support/traffic.js";

let mock: MockJudge;
let server: TestServer;
let clockAheadMs = 0;
/** Each test has its own signal, which looks only at the environment of the same name. */
let id: string;
let tests = 0;

/** With the mock's usage, each answer costs one dollar. */
const prices = { dear: { input: 0, output: 10_000 } };

beforeAll(async () => {
  mock = await startMockJudge();
});
afterAll(() => mock.close());
beforeEach(() => {
  mock.reset();
  id = `judged-${++tests}`;
});

const judged = (judge = {}, rest = {}) =>
  signalOf({ id, scope: `environment == "${id}"`, detector: { judge: { rubric: "Is rude.", ...judge } }, ...rest });
const startMs = Date.now() - HOUR_MS;
const chat = (n: number, rest = {}) => ({ session: `${id}/${n}`, environment: id, atMs: startMs + n, ...rest });
/** Every third one is rude. */
const chats = (count: number) =>
  turns(...Array.from({ length: count }, (_, n) => chat(n, { answer: `${n % 3 ? "Gladly" : "RUDE"} ${n}` })));
const counts = async (signal = id) => (await server.api.getSignal({ id: signal })).sessions;
const status = async () => (await readJudgeStatus(server.context)).find(({ signalId }) => signalId === id);

async function judgeChats(count: number, signal = judged()) {
  await server.api.applySignal(signal);
  await server.send(chats(count));
  await server.api.flush();
}

async function backfill() {
  await server.api.startBackfill({ id });
  while (await advanceBackfills(server.context));
  await server.api.flush();
}

describe("with work moved by flush", () => {
  beforeAll(async () => {
    const judge = { ...mock.settings, concurrency: 3, maxOutputTokens: 100, prices };
    server = await startTestServer({ config: { judge }, now: () => Date.now() + clockAheadMs });
  });
  afterEach(() => server.api.ignoreSignal({ id }));
  afterAll(() => server.close());

  test("a redelivered or backfilled session is never paid for twice", async () => {
    await judgeChats(30);
    const decided = { evaluated: 30, matched: 10, pending: 0 };
    expect(await counts()).toMatchObject(decided);
    expect(mock.mostInFlight).toBeLessThanOrEqual(3);

    await judgeChats(30);
    await backfill();
    const examples = [{ session: { messages: [{ role: "assistant", text: "No." }] }, match: true }];
    const wider = { scope: `environment.startsWith("${id}")` };
    expect((await server.api.applySignal(judged({}, wider))).change).toBe("new version");
    expect((await server.api.startBackfill({ id, dryRun: true })).judge).toEqual({ calls: 0, costUsd: 0 });
    await backfill();

    expect(await counts()).toMatchObject(decided);
    await judgeChats(30, judged({}, { ...wider, examples }));
    expect(await counts()).toMatchObject(decided);
    expect(mock.requests).toHaveLength(30);
    expect(await status()).toMatchObject({ queued: 0, callsToday: 30, costTodayUsd: expect.closeTo(30 * 0.00021, 6) });
  });

  test("a sampled backfill makes the calls that it promised, and its impact is that of the sample", async () => {
    await server.send(chats(60));
    await server.api.flush();
    await server.api.applySignal(judged({ sample: 0.3 }));
    const { judge } = await server.api.startBackfill({ id, dryRun: true });
    await backfill();
    const { sessions, sample, traces } = await server.api.getSignal({ id });
    expect([judge!.calls, sample!.traces, traces.eligible]).toEqual([mock.requests.length, sessions.evaluated, 60]);
    expect(sessions.evaluated).toBeGreaterThan(10);
  });

  test("a session is judged once it is over, and again only if the conversation grows", async () => {
    const worker = createJudgeWorker(server.context, server.context.config.judge!);
    await server.api.applySignal(judged());
    await server.send(turns(chat(1)));
    await evaluateAll(server.context);
    await server.send(turns(chat(1, { trace: "b", atMs: startMs + 1000 })));
    await worker.judgeDue();
    expect(mock.requests).toHaveLength(0);
    await server.api.flush();
    expect(mock.requests).toHaveLength(1);

    await server.send(turns(chat(1, { trace: "c", atMs: startMs + 2000, answer: "RUDE" })));
    await server.api.flush();
    expect(mock.requests).toHaveLength(2);
    expect(await counts()).toMatchObject({ evaluated: 1, matched: 1 });
  });

  test("two workers ask about each session once", async () => {
    await server.api.applySignal(judged());
    await server.send(chats(40));
    await evaluateAll(server.context);
    await Promise.all([1, 2].map(() => createJudgeWorker(server.context, server.context.config.judge!).judgeAll()));
    expect(mock.requests).toHaveLength(40);
    expect((await server.api.getSignal({ id })).occurrences).toBe(14);
  });

  test("a sample is repeatable, and comes with an estimated total", async () => {
    await judgeChats(90, judged({ sample: 0.3 }));
    const { sessions, sampling, estimatedMatched } = await server.api.getSignal({ id });
    expect(sessions.evaluated).toBe(mock.requests.length);
    expect(sessions.notSampled).toBeGreaterThan(45);
    expect(sampling).toBe(0.3);
    expect(estimatedMatched!.value).toBeGreaterThan(sessions.matched);

    await server.api.applySignal(judged({ sample: 0.6 }));
    await backfill();
    expect((await counts()).evaluated).toBe(mock.requests.length);
  });

  test("a reply with no verdict is an error, outside the rate, and is not bought again", async () => {
    mock.answer = ({ conversation }) => (/RUDE/.test(conversation) ? completion({ content: "{}" }) : verdict(false));
    await judgeChats(6);
    await judgeChats(6);
    expect(await counts()).toMatchObject({ errors: 2, evaluated: 4, matched: 0 });
    expect(mock.requests).toHaveLength(6);
  });

  test.each([
    ["an outage", apiError(503, { message: "Down." }, { "retry-after": "30" }), "503 Down."],
    ["an empty account", apiError(429, { type: "insufficient_quota" }), "out of quota"],
    ["a wrong model", apiError(404, { code: "model_not_found" }), "Configuration error"],
  ])("%s leaves work pending, says why, and costs nothing", async (_, reply, problem) => {
    mock.answer = () => reply;
    await judgeChats(20);
    expect(await counts()).toMatchObject({ pending: 20, errors: 0 });
    expect(mock.requests.length).toBeLessThanOrEqual(3);
    expect(await status()).toMatchObject({ queued: 20, costTodayUsd: 0, problem: expect.stringContaining(problem) });
    expect((await server.api.getSignal({ id })).warnings).toEqual([expect.stringContaining(problem)]);

    mock.reset();
    await server.api.flush();
    expect(await counts()).toMatchObject({ pending: 0, evaluated: 20 });
    expect((await server.api.getSignal({ id })).warnings).toEqual([]);
  });

  test("one session that the endpoint always fails on holds up no other", async () => {
    mock.answer = ({ conversation }) => (conversation.includes("RUDE 18") ? "drop" : verdict(false));
    await judgeChats(19);
    expect(await counts()).toMatchObject({ pending: 1, evaluated: 18 });
  });

  test("not even a flush cuts a rate limit's wait short", async () => {
    mock.answer = () => apiError(429, { code: "rate_limit_exceeded" }, { "retry-after": "600" });
    await judgeChats(1);
    await server.api.flush();
    expect(mock.requests).toHaveLength(1);
  });

  test("the budget is never passed, and the work goes on when it is raised or the day ends", async () => {
    await judgeChats(12, judged({ model: "dear", dailyBudgetUsd: 4.5 }));
    expect(await counts()).toMatchObject({ evaluated: 4, pending: 8 });
    expect(await status()).toMatchObject({ costTodayUsd: 4, problem: expect.stringContaining("budget of $4.50") });

    expect((await server.api.applySignal(judged({ model: "dear", dailyBudgetUsd: 6 }))).change).toBe("updated");
    await server.api.flush();
    expect(await counts()).toMatchObject({ evaluated: 6 });

    clockAheadMs += DAY_MS;
    await server.api.flush();
    expect(await counts()).toMatchObject({ evaluated: 12 });
  });

  test("a budget for a model of unknown price sends nothing", async () => {
    const signal = judged({ model: "home-made", dailyBudgetUsd: 5 });
    expect((await server.api.applySignal(signal)).warnings).toContainEqual(expect.stringContaining("judge.prices"));
    await judgeChats(2, signal);
    expect(mock.requests).toEqual([]);
  });

  test("what a preview paid for is free to the backfill, which says its cost first", async () => {
    await server.send(chats(10));
    await server.api.flush();
    const signal = judged({ model: "dear" }, { scope: `environment == "${id}" && output.contains("RUDE")` });
    expect((await server.api.previewSignal({ signal, limit: 1000 })).sessions).toMatchObject({ matched: 4 });
    await server.api.applySignal(judged({ model: "dear" }));
    expect((await server.api.startBackfill({ id, dryRun: true })).judge).toEqual({ calls: 6, costUsd: 6 });
    await backfill();
    expect(await counts()).toMatchObject({ evaluated: 10, matched: 4 });
    expect(mock.requests).toHaveLength(10);
  });

  test("a new version drops the old one's unanswered questions", async () => {
    await server.api.applySignal(judged());
    await server.send(chats(3));
    await evaluateAll(server.context);
    await server.api.applySignal(judged({ rubric: "Is very rude." }));
    await server.api.flush();
    expect(mock.requests).toEqual([]);
  });

  test("a severe page says when its judge is uncalibrated", async () => {
    mock.answer = () => verdict(true);
    await server.api.applySignal(judged({}, { severity: "critical", alert: { above: 0.2, for: "0m", promote: 0 } }));
    await server.send(turns(...Array.from({ length: 30 }, (_, n) => chat(n, { atMs: server.context.now() - 1000 }))));
    await server.api.flush();
    const pages = (await server.api.listPages()).pages.map(({ text }) => text);
    expect(pages).toContainEqual(
      expect.stringContaining("Warning: It pages with severity critical on an uncalibrated"),
    );
  });

  test("a judge's match does not reopen a resolved signal until a person confirms it", async () => {
    await server.api.applySignal(judged());
    await server.api.resolveSignal({ id });
    clockAheadMs += HOUR_MS;
    await server.send(
      turns(chat(0, { answer: "RUDE" }), chat(1, { answer: "RUDE", atMs: server.context.now() - 1000 })),
    );
    await server.api.flush();
    await server.api.labelSession({ id, session: `${id}/0`, match: true });
    expect(await server.api.getSignal({ id })).toMatchObject({ state: "resolved", sessions: { matched: 2 } });

    await server.api.labelSession({ id, session: `${id}/1`, match: true });
    const { state, history } = await server.api.getSignal({ id });
    expect([state, history.at(-1)!.actor]).toEqual(["regressed", "tester"]);
  });
});

describe("with background jobs", () => {
  test("a judge that has not answered delays no rule, and a restart loses none of its work", async () => {
    const dataDir = tempFolder();
    const config = { quietPeriod: "0s", judge: mock.settings };
    const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 120_000, interval: 100 });
    mock.answer = () => "stall";
    server = await startTestServer({ config, dataDir, jobs: true });
    try {
      await server.api.applySignal(judged());
      await server.api.applySignal(signalOf({ id: "rule", detector: TOOL_ERROR }));
      await server.send(chats(20));
      await eventually(() => expect(mock.requests).toHaveLength(4));
      await server.send(turns(chat(99, { tools: ["broken"] })));
      await eventually(async () => expect(await counts("rule")).toMatchObject({ evaluated: 21, matched: 1 }));
      expect(await counts()).toMatchObject({ pending: 21 });

      await server.close();
      mock.reset();
      server = await startTestServer({ config, dataDir, jobs: true });
      await eventually(async () => expect(await counts()).toMatchObject({ evaluated: 21, matched: 7 }));
    } finally {
      await server.close();
      rmSync(dataDir, { recursive: true });
    }
  });
});
