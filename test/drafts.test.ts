/** The editor's starting points. */
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { HOUR_MS, MINUTE_MS } from "../src/schemas/time.js";
import { parseSignalText } from "../src/signal-files/read.js";
import { apiError, completion, type MockJudge, startMockJudge } from "./support/mock-judge.js";
import { signalOf, startTestServer, type TestServer } from "./support/server.js";
import { type Turn, turns } from "./support/traffic.js";

let judge: MockJudge;
let server: TestServer;

const OLD: Omit<Turn, "atMs">[] = [
  { session: "rude", question: 'Die STRAẞE ist "zu" \\ (ganz)', answer: "RUDE: go away, 12 times over.", user: "ann" },
  { session: "mail", question: "Write to pat@shop-mail.com", environment: "staging" },
  { session: "lost-1", tools: ["HTTP 404 for order 500"] },
  { session: "lost-2", tools: [null, "HTTP 404 for order 7"] },
  { session: "down", tools: ["HTTP 500 for order 404"] },
];

beforeAll(async () => {
  judge = await startMockJudge();
  server = await startTestServer({ config: { judge: judge.settings, discovery: { scores: {} } } });
  await server.send(turns(...OLD.map((one) => ({ ...one, atMs: Date.now() - HOUR_MS }))));
  await server.api.scoreSession({ id: "mail", scores: { helpful: 0.2 } });
  await server.api.flush();
  await server.send(turns(...["new-1", "new-2"].map((session) => ({ session, atMs: Date.now() - MINUTE_MS }))));
  await server.api.flush();
});
beforeEach(() => judge.reset());
afterAll(async () => {
  await server.close();
  await judge.close();
});

async function matchesOf(source: object) {
  const { yaml } = await server.api.draftSignal(source);
  const { samples, sessions } = await server.api.previewSignal({ yaml });
  expect(sessions.errors).toBe(0);
  return samples.map(({ sessionId }) => sessionId).sort();
}

test.each([
  [{ text: "strasse ist “zu” \\ (" }, ["rude"]],
  [{ text: "pat@shop-mail.com" }, ["mail"]],
  [{ text: "http 404", tool: "lookup" }, ["lost-1", "lost-2"]],
  [{ text: "http", where: "size(toolCalls) > 1 || false" }, ["lost-2"]],
  [{ where: "toolCalls.filter(t, !t.failed)" }, ["lost-2"]],
  [{ score: "helpful < 0.5", environment: "staging", model: "gpt-4o-mini" }, ["mail"]],
  [{ user: "ann", service: "shop" }, ["rude"]],
])("the draft of the search %j matches what it finds", async (search, sessions) => {
  expect(await matchesOf({ search })).toEqual(sessions);
});

test("a draft needs one source, and a search that looks for something", async () => {
  await expect(server.api.draftSignal({})).rejects.toThrow("exactly one");
  await expect(server.api.draftSignal({ search: { since: "1h" } })).rejects.toThrow("Search for a phrase");
});

test("the draft of a session matches its failed call or its chosen step, under an id that is free", async () => {
  expect(await matchesOf({ session: "down" })).toEqual(["down"]);
  const { seq } = (await server.api.getSession({ id: "rude" })).messages[1];
  expect(await matchesOf({ session: "rude", seq })).toEqual(["rude"]);
  const { id } = await server.api.draftSignal({ session: "rude", seq });
  await server.api.applySignal(signalOf({ id }));
  expect((await server.api.draftSignal({ session: "rude", seq })).id).toBe(`${id}-2`);
});

test("errors that differ in their status are two groups, whose examples name the failed step", async () => {
  const { groups } = await server.api.discover();
  expect(groups.map(({ title }) => title)).toEqual(["lookup: HTTP 404 for order …", "lookup: HTTP 500 for order 404"]);
  for (const { draft, sessions, examples } of groups) {
    expect((await server.api.previewSignal({ yaml: draft.yaml })).sessions.matched).toBe(sessions);
    const { toolCalls } = await server.api.getSession({ id: examples[0].sessionKey });
    expect(toolCalls.find(({ seq }) => seq === examples[0].seq)?.failed).toBe(true);
  }
});

test("a judge's preview gives its cost first, and reads the named sessions apart from its rate", async () => {
  const { yaml, sessions } = await server.api.draftSignal({ session: "rude" });
  const request = { yaml, sessions, limit: 2 };
  const planned = await server.api.previewSignal({ ...request, dryRun: true });
  expect([planned.judge?.calls, judge.requests.length]).toEqual([3, 0]);
  expect(planned.judge?.costUsd).toBeGreaterThan(0);
  expect(await server.api.previewSignal(request)).toMatchObject({
    sessions: { evaluated: 2, matched: 0 },
    chosen: { sessions: { matched: 1 }, samples: [{ sessionId: "rude" }] },
    judge: planned.judge,
  });
});

describe("a sentence", () => {
  const sentence = 'The lookup fails for pat@shop-mail.com"\nid: other';
  const says = (fields: object) =>
    completion({
      content: JSON.stringify({
        name: "Lookup: fails",
        definition: "It fails.",
        rubric: "Did it fail?",
        scope: null,
        ...fields,
      }),
    });
  const draft = async () => {
    const { yaml, notes } = await server.api.draftSignal({ sentence });
    return { ...(await parseSignalText(yaml)), notes };
  };

  test("goes to the model as redacted data, and a rule with a mistake goes back once", async () => {
    const rule = "toolCalls.filter(t, t.failed)";
    judge.answer = ({ body }) => says({ rule: body.messages.length > 2 ? rule : "toolCals.size() > 0" });
    expect(await draft()).toMatchObject({
      id: "lookup-fails",
      detector: { rule },
      notes: [expect.stringContaining("$")],
    });
    expect(JSON.parse(judge.requests[0].user)).toMatchObject({ tools: ["lookup"], scores: ["helpful"] });
    expect(judge.requests[0].user).not.toContain("pat@");
    expect(judge.requests[1].body.messages[3].content).toContain('Did you mean "toolCalls"');
  });

  test.each([
    ["needs meaning", () => says({ rule: null }), "Did it fail?", 1],
    ["gets no sound rule", () => says({ rule: "1 +" }), "Did it fail?", 2],
    ["gets no JSON", () => completion({ content: "Sure!" }), "The lookup fails", 2],
  ])("that %s becomes a judge with a budget", async (_, answer, rubric, notes) => {
    judge.answer = answer;
    const made = await draft();
    expect(made.detector?.judge).toMatchObject({ rubric: expect.stringContaining(rubric), dailyBudgetUsd: 1 });
    expect(made.notes).toHaveLength(notes);
  });

  test("says why the endpoint gave no draft", async () => {
    judge.answer = () => apiError(429, { code: "insufficient_quota" });
    await expect(draft()).rejects.toThrow("out of quota");
  });
});
