import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { loadAirline, TEST_DATA } from "../../test/support/airline.js";
import { testCollector } from "../../test/support/collect.js";
import { chat, logRecord, logs, says, span, tool, traces } from "../../test/support/otlp.js";
import type { Session } from "../schemas/session.js";
import { sessionsOf } from "./batches.js";

const collect = testCollector();
const request = (spans: unknown[]) => collect(traces(spans, { "session.id": "s" }));
const sessionOf = (spans: unknown[]) => sessionsOf([request(spans)], { countEmptySessions: true })[0]!;

const user = (text: string) => says("user", text);
const agent = (text: string) => says("assistant", text);
const asks = (name: string, id = "c", input = {}) => ({
  role: "assistant",
  parts: [{ type: "tool_call", id, name, arguments: input }],
});
const answers = (response: unknown, id = "c") => ({
  role: "tool",
  parts: [{ type: "tool_call_response", id, response }],
});
const tokens = (count: number) => ({ "gen_ai.usage.input_tokens": count });
const AGENT = { "gen_ai.operation.name": "invoke_agent" };

/** Every step in order, in a word or two. */
function story({ messages, modelCalls, toolCalls, retrievals }: Session) {
  const steps = [
    ...messages.map(({ seq, text }) => ({ seq, text })),
    ...modelCalls.map(({ seq }) => ({ seq, text: "*" })),
    ...toolCalls.map(({ seq, name, result, failed }) => ({ seq, text: `${name}=${failed ? "failed" : result}` })),
    ...retrievals.map(({ seq }) => ({ seq, text: "search" })),
  ];
  return steps
    .sort((a, b) => a.seq - b.seq)
    .map((step) => step.text)
    .join(" ");
}

/** One trace for each model call. */
const storyOfCalls = (...calls: [unknown[], unknown?][]) =>
  story(sessionOf(calls.map(([input, output], index) => span(index + 1, chat(input, output), { trace: index + 1 }))));

describe("the conversation", () => {
  const [yes, ok] = [user("yes"), agent("ok")];

  it("keeps repeated words, with the whole history, a window of it, or none", () => {
    const told = "yes * ok yes * ok yes * ok";
    expect(storyOfCalls([[yes], ok], [[yes, ok, yes], ok], [[yes, ok, yes, ok, yes], ok])).toBe(told);
    expect(storyOfCalls([[yes], ok], [[yes, ok, yes], ok], [[yes, ok, yes], ok])).toBe(told);
    expect(storyOfCalls([[yes], ok], [[yes], ok], [[yes], ok])).toBe(told);
  });

  it("takes answers from the history when the calls do not record them", () => {
    expect(storyOfCalls([[yes]], [[yes, ok, yes]], [[yes, ok, yes, ok, yes]])).toBe("yes * ok yes * ok yes *");
  });

  it("does not repeat the question of a retried call", () => {
    expect(
      storyOfCalls([[yes]], [[yes], ok], [[yes, ok, user("more")]], [[yes, ok, user("more")], agent("done")]),
    ).toBe("yes * * ok more * * done");
  });

  it("holds each system prompt once, and leaves out rewritten history", () => {
    const [first, second] = [says("system", "rules"), says("system", "stricter")];
    expect(
      storyOfCalls(
        [[first, user("a")], ok],
        [[first, user("summary"), ok, user("b")], agent("fine")],
        [[second, agent("fine"), user("c")]],
      ),
    ).toBe("rules a * ok b * fine stricter c *");
  });

  it("gives a result to its call when only the result is sent", () => {
    expect(storyOfCalls([[yes], asks("look")], [[answers("found")], ok])).toBe("yes * look=found * ok");
  });

  it("keeps a sub-agent's talk out, and its calls in", () => {
    const session = sessionOf([
      span(1, AGENT, { lasts: 100 }),
      span(2, chat([user("plan")], asks("delegate")), { parent: 1 }),
      span(3, tool("delegate", { "gen_ai.tool.call.result": "done" }), { parent: 1, lasts: 30 }),
      span(4, chat([user("subtask")], asks("look", "d")), { parent: 3 }),
      span(5, chat([user("subtask"), asks("look", "d"), answers("found", "d")], agent("report")), { parent: 3 }),
      span(7, chat([user("plan"), asks("delegate"), answers("done")], ok), { parent: 1 }),
    ]);
    expect(story(session)).toBe("plan * delegate=done * look=found * * ok");
    expect(session.toolCalls.map((call) => [call.turn, call.lastUserText])).toEqual([
      [1, "plan"],
      [1, "plan"],
    ]);
  });

  it("puts the question before what ran ahead of the model", () => {
    const session = sessionOf([
      span(1, AGENT, { lasts: 100 }),
      span(2, { "gen_ai.operation.name": "retrieval" }, { parent: 1, at: 10 }),
      span(3, tool("guard", { "gen_ai.tool.call.result": "safe" }), { parent: 1 }),
      span(4, chat([yes], ok), { parent: 1 }),
    ]);
    expect(story(session)).toBe("yes search guard=safe * ok");
  });

  it("falls back on the agent span's own input and output", () => {
    const root = span(1, { ...chat([yes], ok), ...AGENT }, { lasts: 100 });
    expect(story(sessionOf([root]))).toBe("yes ok");
    expect(story(sessionOf([root, span(2, chat(undefined, undefined), { parent: 1 })]))).toBe("yes * ok");
  });

  it("ignores an agent step that only passes the answer along", () => {
    const step = span(3, { ...chat([yes, ok], ok), ...AGENT }, { parent: 1 });
    expect(story(sessionOf([span(1, AGENT), span(2, chat([yes], ok), { parent: 1 }), step]))).toBe("yes * ok");
  });

  it("keeps the order of logged history that is stored from two deliveries", () => {
    const records = ["user", "assistant", "user"].map((role, index) =>
      logRecord(1, `gen_ai.${role}.message`, { content: `m${index}` }),
    );
    const [first, second] = [0, 1].map((delay) => collect(logs(records), "logs", Date.UTC(2040, 0) + delay));
    const mixed = { ...first!, logs: [second!.logs[0]!, first!.logs[1]!, first!.logs[2]!] };
    expect(story(sessionsOf([mixed, request([span(1, chat(undefined, undefined))])])[0]!)).toBe("m0 m1 m2 *");
  });

  it("orders calls that start in the same millisecond", () => {
    const at = { at: 0, lasts: 0 };
    expect(
      story(
        sessionOf([
          span(1, chat([yes, asks("look"), answers("found")], ok), at),
          span(2, tool("look", { "gen_ai.tool.call.id": "c" }), at),
          span(3, chat([yes], asks("look")), at),
        ]),
      ),
    ).toBe("yes * look=found * ok");
  });

  it("restores the order of logged history that came in several requests", () => {
    const logged = (id: number, role: string, content: string) => logRecord(id, `gen_ai.${role}.message`, { content });
    const choice = (id: number, content: string) => logRecord(id, "gen_ai.choice", { message: { content } });
    const requests = [
      [logged(2, "user", "b"), choice(2, "fine")],
      [logged(1, "user", "a"), choice(1, "ok"), logged(2, "user", "a"), logged(2, "assistant", "ok")],
    ].map((records, index) => collect(logs(records), "logs", Date.UTC(2040, 0) + index));
    const spans = request([1, 2].map((id) => span(id, chat(undefined, undefined))));
    expect(story(sessionsOf([...requests, spans])[0]!)).toBe("a * ok b * fine");
  });
});

it("counts a call once that two spans side by side traced, and twice if only their id is the same", () => {
  const call = { "gen_ai.response.id": "r", ...tokens(10) };
  const outer = span(2, chat([user("Hi")], [agent("Yes")], call), { parent: 1, at: 10, lasts: 20 });
  const other = (at: number) => span(3, chat(undefined, undefined, call), { parent: 1, at });
  expect(sessionOf([span(1), outer, other(15)])).toMatchObject({ inputTokens: 10, modelCalls: [{ output: "Yes" }] });
  expect(sessionOf([span(1), outer, other(40)]).inputTokens).toBe(20);
});

describe("tool calls", () => {
  it("gives a result whose id no call has to the latest open call", () => {
    const history = [user("Hi"), asks("find", "fc_1"), answers("found", "call_1")];
    expect(sessionOf([span(1, chat(history, []))]).toolCalls).toMatchObject([{ result: "found" }]);
  });

  it("keeps calls apart that share an id", () => {
    const first = [user("go"), asks("book"), answers("full")];
    expect(
      story(
        sessionOf([
          span(1, chat(first.slice(0, 1), asks("book"))),
          span(2, tool("book", { "gen_ai.tool.call.id": "c" }), { error: "full" }),
          span(3, chat(first, asks("book"))),
          span(4, tool("book", { "gen_ai.tool.call.id": "c" })),
          span(5, chat([...first, asks("book"), answers("booked")], agent("done"))),
        ]),
      ),
    ).toBe("go * book=failed * book=booked * done");
  });

  it("pairs parallel calls by their arguments when spans have no id", () => {
    const both = { role: "assistant", parts: [1, 2].flatMap((n) => asks("look", `c${n}`, { n }).parts) };
    const run = (id: number, n: number) =>
      span(id, tool("look", { "gen_ai.tool.call.arguments": { n }, "gen_ai.tool.call.result": `r${n}` }));
    expect(sessionOf([span(1, chat([], both)), run(2, 2), run(3, 1)]).toolCalls).toMatchObject([
      { callId: "c1", result: "r1" },
      { callId: "c2", result: "r2" },
    ]);
  });

  it("counts a tool once that two libraries traced", () => {
    const inner = span(
      2,
      { "mcp.method.name": "tools/call", "error.type": "tool_error" },
      { parent: 1, name: "tools/call look" },
    );
    expect(sessionOf([span(1, tool("look")), inner]).toolCalls).toMatchObject([
      { name: "look", failed: true, error: "tool_error" },
    ]);
  });

  it.each([
    ["255.5", 255.5],
    ["true", true],
    ["0042", "0042"],
    ['"text"', "text"],
    ["12345678901234567891", "12345678901234567891"],
  ])("reads the result %s", (sent, result) => {
    expect(sessionOf([span(1, tool("t", { "gen_ai.tool.call.result": sent }))]).toolCalls[0]?.result).toBe(result);
  });
});

describe("usage", () => {
  const call = (id: number, parent: number | undefined, count?: number) =>
    span(id, chat([], [], count ? tokens(count) : {}), { parent });

  it.each([
    ["an agent around its calls", [span(1, { ...AGENT, ...tokens(30) }), call(2, 1, 10), call(3, 1, 20)], 2],
    ["a call around calls", [call(1, undefined, 30), call(2, 1, 10), call(3, 1, 20)], 2],
    ["a call around a call, at a distance", [call(1, undefined, 30), span(2, {}, { parent: 1 }), call(3, 2, 30)], 1],
    ["an agent whose calls report none", [span(1, { ...AGENT, ...tokens(30) }), call(2, 1), call(3, 1)], 2],
    ["a call around a call that reports none", [call(1, undefined, 30), call(2, 1)], 1],
    ["a call whose tool calls a model", [call(1, undefined, 10), span(2, tool("t"), { parent: 1 }), call(3, 2, 20)], 2],
  ])("counts once for %s", (_, spans, calls) => {
    const session = sessionOf(spans);
    expect([session.inputTokens, session.modelCalls.length]).toEqual([30, calls]);
  });
});

describe("the set of spans", () => {
  it("tells two traces' spans with one id apart", () => {
    expect(sessionOf([span(1, tool("a")), span(1, tool("b"), { trace: 2 })]).toolCalls).toHaveLength(2);
  });

  it("takes the finished version of a span that came twice", () => {
    const versions = [span(1, chat([user("a")], undefined)), span(1, chat([user("a")], agent("b")))];
    for (const spans of [versions, versions.toReversed()]) expect(story(sessionOf(spans))).toBe("a * b");
  });

  it("is partial without its root, or with parents in a circle", () => {
    expect(sessionOf([span(2, tool("a"), { parent: 1 })])).toMatchObject({ partial: true, toolCalls: [{ name: "a" }] });
    expect(sessionOf([span(1, {}, { parent: 2 }), span(2, {}, { parent: 1 })])).toMatchObject({
      partial: true,
      spanCount: 2,
    });
  });

  it("may be nested deeper than the call stack", () => {
    const spans = Array.from({ length: 15_000 }, (_, index) =>
      span(index + 1, tokens(1), { parent: index || undefined }),
    );
    expect(sessionOf(spans)).toMatchObject({ spanCount: 15_000, partial: false });
  });

  it("gives each step the release of its own trace, and the later of two scores", () => {
    const scored = (value: number) => [
      {
        name: "gen_ai.evaluation.result",
        attributes: { "gen_ai.evaluation.name": "ok", "gen_ai.evaluation.score.value": value },
      },
    ];
    const session = sessionOf([
      span(1, { ...AGENT, "service.version": "v1" }, { events: scored(1) }),
      span(2, { "service.version": "v2" }, { trace: 2, events: scored(0) }),
      span(3, tool("a"), { trace: 2, parent: 2 }),
    ]);
    expect(session).toMatchObject({ release: "v1", scores: { ok: 0 }, toolCalls: [{ release: "v2" }] });
  });

  it("gives the same session in any order, batching and duplication", () => {
    const message = fc.constantFrom<unknown>(user("a"), user("b"), agent("c"), asks("t"), answers("r"));
    const attributes = fc.oneof(
      fc
        .tuple(fc.array(message, { maxLength: 4 }), message, fc.nat(9))
        .map(([input, output, count]) => chat(input, output, tokens(count))),
      fc.constantFrom(tool("t"), tool("u"), AGENT, { "user.id": "x" }, { "user.id": "y" }),
    );
    const fields = fc.record({ trace: fc.nat(1), at: fc.nat(2), parent: fc.option(fc.nat(8), { nil: undefined }) });
    const shuffles = fc
      .array(fc.tuple(attributes, fields), { minLength: 1, maxLength: 8 })
      .map((parts) => parts.map(([some, more], index) => span(index, some, more)))
      .chain((spans) =>
        fc.tuple(fc.constant(spans), fc.shuffledSubarray([...spans, ...spans], { minLength: 2 * spans.length })),
      );
    fc.assert(
      fc.property(shuffles, ([spans, shuffled]) => {
        expect(
          sessionsOf(
            shuffled.map((one) => request([one])),
            { countEmptySessions: true },
          ),
        ).toEqual([sessionOf(spans)]);
      }),
      { seed: 7, numRuns: 200 },
    );
  });
});

it.skipIf(!TEST_DATA)("rebuilds each recorded airline conversation word for word", async () => {
  const airline = await loadAirline();
  const { loadRuns, sessionId } = await import(`${TEST_DATA}/tools/airline.mjs`);
  const plainly = testCollector({ redaction: { enabled: false } });
  const sessions = new Map(
    sessionsOf([...airline.requests(airline.spans())].map((body) => plainly(body))).map((one) => [one.id, one]),
  );
  expect(sessions.size).toBe(airline.expected.sessions);
  for (const run of loadRuns()) {
    const { messages, toolCalls } = sessions.get(sessionId(run))!;
    // The customer's last words got no answer, and so no span.
    const said: { role: string; content: string; name: string }[] =
      run.traj.at(-1).role === "user" ? run.traj.slice(0, -1) : run.traj;
    const steps = [
      ...messages.map(({ seq, text }) => ({ seq, text })),
      ...toolCalls.map(({ seq, name }) => ({ seq, text: name })),
    ];
    expect(steps.sort((a, b) => a.seq - b.seq).map((step) => step.text)).toEqual(
      said.map((turn) => (turn.role === "tool" ? turn.name : turn.content)).filter(Boolean),
    );
  }
});
