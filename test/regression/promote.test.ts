import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { advanceBackfills } from "../../src/detectors/backfill.js";
import { compileSignal } from "../../src/detectors/compile.js";
import { mergeIntoDataset } from "../../src/regression/dataset.js";
import { replay } from "../../src/regression/replay/replay.js";
import { createScorer } from "../../src/regression/replay/score.js";
import { projectRedactor } from "../../src/regression/scrub.js";
import { caseId } from "../../src/schemas/case-id.js";
import { SignalDefinition } from "../../src/schemas/signal.js";
import { HOUR_MS } from "../../src/schemas/time.js";
import { ExampleSession } from "../../src/signal-files/example-sessions.js";
import { loadAirline, TEST_DATA } from "../support/airline.js";
import { type MockJudge, startMockJudge } from "../support/mock-judge.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, type Turn, turns } from "../support/traffic.js";
import { createProject } from "./project.js";

const example = (answer: string, match: boolean) => ({
  match,
  session: ExampleSession.parse({
    messages: [
      { role: "user", text: `Mail me at pat@shop-mail.com, ${match}` },
      { role: "assistant", text: answer },
    ],
  }),
});

let server: TestServer;
let judge: MockJudge;

beforeAll(async () => {
  judge = await startMockJudge();
  const inShop = 'service == "shop"';
  const signals = [
    { id: "failed", detector: TOOL_ERROR },
    {
      id: "shrug",
      detector: { rule: 'messages.exists(m, m.role == "assistant" && m.text.contains("Dunno"))' },
      examples: [example("Dunno", true), example("Gladly", false)],
    },
    { id: "angry", detector: { rule: 'messages.filter(m, m.role == "user" && m.text.contains("Grr"))' } },
    { id: "rude", scope: inShop, detector: { judge: { rubric: "Is it rude?" } } },
    { id: "labels-only" },
  ];
  server = await startTestServer({ signals: signals.map(signalOf), config: { judge: judge.settings } });
  const atMs = Date.now() - HOUR_MS;
  const chat = (session: string, ...list: Partial<Turn>[]) =>
    list.map((one, index) => ({ session, trace: String(index), atMs: atMs + 1000 * index, ...one }));
  await server.send(
    turns(
      ...Array.from({ length: 8 }, (_, i) =>
        chat(`timeout-${i}`, { question: `Order ${i}?`, tools: [`timed out after ${i} s`] }),
      ).flat(),
      ...chat("locked", { atMs: atMs - 5000 }, { question: "And now?", tools: ["locked"], release: "r2" }, {}),
      ...chat("shrugs", {}, { answer: "Dunno" }, {}),
      ...chat("grr", { question: "Grr" }),
      ...chat("snaps", {}, { answer: "RUDE" }, {}),
      ...chat("fine", { tools: [null] }),
    ),
  );
  await server.api.flush();
});

afterAll(async () => {
  await server.close();
  await judge.close();
});

it("chooses varied sessions, cuts each at its failing turn, and adds nothing the second time", async () => {
  const { cases, added, version } = await server.api.promoteCases({ id: "failed", limit: 2 });
  expect(cases.map(({ baseline }) => baseline?.toolCalls?.[0]?.error?.slice(0, 6)).sort()).toEqual([
    "locked",
    "timed ",
  ]);
  const locked = cases.find(({ source }) => source?.session === "locked")!;
  expect(locked.input.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
  expect(locked).toMatchObject({
    id: caseId("failed", locked.name, locked.input),
    input: { toolResults: [{ name: "lookup", error: "locked" }] },
    expect: { rule: 'toolCalls.exists(t, t.name == "lookup")' },
    source: { signal: "failed", detectorVersion: 1, release: "r2", trace: expect.stringMatching(/^[\da-f]{32}$/) },
  });
  expect(added).toHaveLength(2);
  expect(await server.api.promoteCases({ id: "failed", limit: 2 })).toMatchObject({ added: [], version });
});

it.each(["shrug", "rude"])("finds the turn when the detector of %s names no step", async (id) => {
  const { cases } = await server.api.promoteCases({ id });
  expect(cases.map(({ name }) => name)).toEqual([expect.stringContaining("turn 2")]);
});

it("skips a session that would not fail on its own baseline, and says why", async () => {
  const skipped = (session: string) => ({
    added: [],
    skipped: [{ session, reason: expect.stringContaining("own baseline") }],
  });
  expect(await server.api.promoteCases({ id: "angry" })).toMatchObject(skipped("grr"));
  expect(await server.api.promoteCases({ id: "failed", session: "fine" })).toMatchObject(skipped("fine"));
});

it("promotes examples, scrubbed, and labelled boundary cases", async () => {
  await server.api.labelSession({ id: "shrug", session: "fine", match: false, note: "A fair answer." });
  expect((await server.api.promoteCases({ id: "shrug", examples: true })).added).toHaveLength(2);
  const { cases } = await server.api.promoteCases({ id: "shrug", labelled: true });
  expect(cases.slice(-3).map(({ source }) => source?.kind)).toEqual(["failure", "boundary", "boundary"]);
  expect(JSON.stringify(cases)).not.toContain("pat@shop-mail.com");
});

it("refuses what it cannot do", async () => {
  await expect(server.api.promoteCases({ id: "labels-only" })).rejects.toThrow(/nothing could fail/);
  await expect(server.api.promoteCases({ id: "failed", session: "nobody" })).rejects.toMatchObject({ status: 404 });
  await expect(server.api.promoteCases({ id: "failed", examples: true, labelled: true })).rejects.toThrow(/only one/);
});

describe.skipIf(!TEST_DATA)("the airline conversations", () => {
  it("each make a case that fails for an agent that does what production did", async () => {
    const airline = await loadAirline();
    const definition = airline.signals.find(({ id }) => id === "payment-does-not-add-up")!;
    await server.api.applySignal(definition);
    for (const request of airline.requests(airline.spans())) await server.send(request);
    await server.api.flush();
    const { cases, skipped } = await server.api.promoteCases({ id: definition.id, limit: 100 });
    expect(skipped).toEqual([]);
    expect(cases).toHaveLength(airline.expected.signals[definition.id].matched);

    const project = createProject();
    mergeIntoDataset(project.path("cases.jsonl"), cases);
    const report = await replay({
      datasets: [project.path("cases.jsonl")],
      signals: [airline.signalsFolder],
      report: project.path("replay.json"),
      evidence: project.path("evidence"),
      async agent({ id }, { callTool }) {
        for (const call of cases.find((one) => one.id === id)!.baseline!.toolCalls!)
          await callTool(call.name, call.arguments).catch(() => {});
        return "Done.";
      },
    });
    expect(new Set(report.cases.map(({ runs }) => runs[0]?.failure?.errorClass))).toEqual(new Set(["DetectorMatch"]));
  });
});

it("gives a metric's case a limit, which the same work breaks and less work keeps", async () => {
  const definition = signalOf({ id: "calls", scope: 'service == "shop"', detector: { metric: "size(toolCalls)" } });
  await server.api.applySignal(definition);
  await server.send(turns({ session: "busy", atMs: Date.now() - HOUR_MS, tools: Array(7).fill(null) }));
  await server.api.flush();
  expect((await server.api.previewSignal({ signal: definition })).samples[0]).toMatchObject({
    summary: "7, 7 times the median",
  });
  await server.api.startBackfill({ id: "calls" });
  while (await advanceBackfills(server.context));
  const [made] = (await server.api.promoteCases({ id: "calls", limit: 1 })).cases;
  expect(made!.expect).toEqual({ atMost: 4 });
  const redactor = projectRedactor();
  const { evaluate } = await compileSignal(SignalDefinition.parse(definition));
  const score = createScorer(SignalDefinition.parse(definition), async (session) => evaluate(session), redactor);
  const calls = made!.baseline!.toolCalls!;
  const runs = await Promise.all(
    [7, 2].map((size) => score(made!, { output: "Done.", toolCalls: calls.slice(0, size) })),
  );
  expect(runs).toMatchObject([
    { failure: { detail: "size(toolCalls) is 7, over the limit of 4." } },
    { status: "passed" },
  ]);
});
