import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { testCollector } from "../../../test/support/collect.js";
import { chat, says, span, traces } from "../../../test/support/otlp.js";
import { sessionsOf } from "../batches.js";

const FIXTURES = join(import.meta.dirname, "../../collector/fixtures");
const collect = testCollector();
const foldersIn = (group) =>
  readdirSync(join(FIXTURES, group), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => `${group}/${entry.name}`);
const batchesOf = (folder) =>
  readdirSync(join(FIXTURES, folder))
    .filter((name) => /^(traces|logs)\.pb$/.test(name))
    .map((name) => collect(readFileSync(join(FIXTURES, folder, name)), name.split(".")[0]));
const expectedOf = (folder) => JSON.parse(readFileSync(join(FIXTURES, folder, "expected.json"), "utf8"));

describe("captures of frameworks and patterns", () => {
  it.each(foldersIn("patterns").filter((folder) => expectedOf(folder).sessionId))("%s", (folder) => {
    const { packages: _, ...expected } = expectedOf(folder);
    const [session, ...others] = sessionsOf(batchesOf(folder));
    expect(others).toEqual([]);
    expect({
      sessionId: session.id,
      userMessages: session.messages.filter(({ role }) => role === "user").map(({ text }) => text),
      output: session.output,
      toolCalls: session.toolCalls.map((call) => ({ name: call.name, arguments: call.arguments, failed: call.failed })),
      llmCalls: session.modelCalls.length,
      inputTokens: session.inputTokens,
      outputTokens: session.outputTokens,
    }).toEqual(expected);
    expect(session.messages.filter(({ role }) => role === "assistant")).toHaveLength(expected.userMessages.length || 2);
    for (const step of [...session.asides, ...session.modelCalls, ...session.toolCalls]) {
      expect(step.threadReason === "").toBe(step.thread === "main");
    }
  });

  it.each([
    ["agents-subagent", "agent", "refunds"],
    ["agno-team-stream", "agent", "refunds"],
    ["agents-handoff", "main", "refunds"],
    ["agents-guardrail", "main", "support"],
    ["langchain-summary-openinference", "main", "support"],
  ])("%s has its refund in the %s thread, by %s", (name, thread, agent) => {
    const [{ toolCalls }] = sessionsOf(batchesOf(`patterns/${name}`));
    expect(toolCalls.find((call) => call.name === "issue_refund")).toMatchObject({ thread, agent, turn: 2 });
  });

  it.each(["agents-mcp", "mcp-client", "mcp-client-openllmetry", "mlflow", "genkit", "haystack-native"])(
    "%s gives the tool's own result",
    (name) => expect(sessionsOf(batchesOf(`patterns/${name}`))[0].toolCalls[0].result).toEqual({ status: "delivered" }),
  );
});

const SIDE_CALLS = [
  ({ question }) => [[says("system", "Write a title."), says("user", `Chat: ${question}`)], "Order help"],
  ({ question }) => [[says("user", `Write a title for: ${question}`)], "Order help"],
  ({ question }) => [[says("system", "Est-ce sûr ?"), says("user", question)], '{"sûr":true}'],
  ({ answer }) => [
    [says("system", "Bewerte den Ton."), says("user", JSON.stringify({ answer }))],
    "Er ist freundlich.",
  ],
  ({ question, answer }) => [
    [says("system", "You keep notes for the sales team."), says("user", `user: ${question}\nassistant: ${answer}`)],
    "The customer wanted to know about an order, and was told.",
  ],
  ({ question }) => [[says("system", "Pick a desk."), says("user", question)], undefined],
];

const FAILED = SIDE_CALLS.length - 1;

it("side calls and spans of no agent change nothing in the conversation", () => {
  const captures = [...foldersIn("patterns"), ...foldersIn("python"), ...foldersIn("node")]
    .map((folder) => ({ folder, batches: batchesOf(folder) }))
    .map((capture) => ({ ...capture, sessions: sessionsOf(capture.batches) }))
    .filter(({ sessions }) => sessions.length === 1 && sessions[0].messages.some(({ role }) => role === "user"));
  expect(captures.length).toBeGreaterThan(45);
  const addition = fc.record({
    kind: fc.nat(SIDE_CALLS.length + 1),
    turn: fc.nat(1),
    where: fc.constantFrom("before", "after", "own trace"),
    under: fc.nat(),
  });
  const talk = ({ messages, output }) => [messages.map(({ role, text, turn }) => [role, text, turn]), output];

  fc.assert(
    fc.property(fc.nat(captures.length - 1), fc.array(addition, { minLength: 1, maxLength: 4 }), (index, additions) => {
      const { folder, batches, sessions } = captures[index];
      const [session] = sessions;
      const all = batches.flatMap((batch) => batch.spans);
      const added = additions.map(({ kind, turn, where, under }, number) => {
        const [asked, answered] = ["user", "assistant"].map(
          (role) => session.messages.filter((one) => one.role === role)[turn],
        );
        const ofTurn = all.filter(({ traceId }) => traceId === answered.traceId);
        const root = ofTurn.find((one) => !one.parentSpanId);
        const isApart = where === "own trace" || root.kind === "model";
        // A failed call on the user's words, in a trace of its own, cannot be told from the user trying again.
        const made =
          isApart && kind === FAILED ? undefined : SIDE_CALLS[kind]?.({ question: asked.text, answer: answered.text });
        const attributes = made ? chat(made[0], made[1] && [says("assistant", made[1])]) : { "db.system": "sqlite" };
        const parent = made ? root : all[under % all.length];
        // A call that quotes the answer cannot come before it.
        const isEarly = where === "before" && !/answer/.test(String(SIDE_CALLS[kind]));
        const startMs = isEarly ? parent.startMs : Math.max(...ofTurn.map((one) => one.endMs)) + 0.001;
        const batch = collect(
          traces([
            span(900 + number, attributes, { trace: 900 + number, error: made && !made[1] ? "503" : undefined }),
          ]),
        );
        const place = isApart
          ? { sessionId: session.id, environment: session.environment || undefined }
          : { traceId: parent.traceId, parentSpanId: parent.spanId };
        Object.assign(batch.spans[0], { startMs, endMs: startMs + 0.001 }, place);
        return batch;
      });
      expect([folder, ...sessionsOf([...batches, ...added]).map(talk)]).toEqual([folder, talk(session)]);
    }),
    { seed: 11, numRuns: 500 },
  );
});
