import { describe, expect, it } from "vitest";
import { testCollector } from "../../test/support/collect.js";
import {
  chat,
  logRecord,
  logs,
  START_MS,
  says,
  span,
  spanIdOf,
  tool,
  toProtobuf,
  traceIdOf,
  traces,
} from "../../test/support/otlp.js";
import { JUDGE_MARK } from "../schemas/records.js";
import { sessionsOf } from "../sessions/batches.js";
import {
  CUT_MARK,
  MAX_JSON_VALUES,
  MAX_MESSAGES_PER_RECORD,
  MAX_RECORDS,
  MAX_TEXT_CHARS,
  MAX_VALUES_PER_RECORD,
  TooLargeError,
} from "./limits.js";

describe.each([
  ["JSON", (request: object) => request],
  ["protobuf", toProtobuf],
])("from %s", (_, encode) => {
  const collect = (spans: unknown[], resource = {}, settings = {}) =>
    testCollector(settings)(encode(traces(spans, resource)));
  const sessionOf = (...input: Parameters<typeof collect>) =>
    sessionsOf([collect(...input)], { countEmptySessions: true })[0]!;
  const withValue = (value: object) => span(1, {}, { raw: { attributes: [{ key: "value", value }] } });

  it.each([
    [{ intValue: "25" }, 25],
    [{ intValue: 25 }, 25],
    [{ intValue: "-5000000000" }, -5e9],
    [{ intValue: "-9007199254740993" }, "-9007199254740993"],
    [{ doubleValue: 0.5 }, 0.5],
    [{ boolValue: false }, false],
    [{ bytesValue: "AAEC" }, "[3 bytes]"],
    [{ arrayValue: {} }, []],
    [{ kvlistValue: { values: [{ key: "a", value: { stringValue: "" } }] } }, { a: "" }],
  ])("reads the value %j", (value, expected) => {
    expect(sessionOf([withValue(value)], {}, { redaction: { enabled: false } }).attributes.value).toEqual(expected);
  });

  it.each([25, "25"])("reads the token count %j", (count) => {
    expect(sessionOf([span(1, chat([], [], { "gen_ai.usage.input_tokens": count }))]).inputTokens).toBe(25);
  });

  it("joins a log to its span whatever the case of its ids", () => {
    const ids = { traceId: traceIdOf(1).toUpperCase(), spanId: spanIdOf(1).toUpperCase() };
    const batch = testCollector()(
      encode(logs([logRecord(1, "gen_ai.choice", { message: { content: "Hi" } }, {}, ids)])),
      "logs",
    );
    expect(sessionsOf([batch, collect([span(1, chat(undefined, undefined))])])[0]?.output).toBe("Hi");
  });

  it("drops ordinary logs, and keeps feedback that names only its session", () => {
    const feedback = {
      "gen_ai.evaluation.name": "thumbs",
      "gen_ai.evaluation.score.label": "Thumbs_Down",
      "session.id": "s",
    };
    const records = [
      logRecord(1, "", "GET /"),
      logRecord(1, "gen_ai.evaluation.result", null, feedback, { traceId: "", spanId: "" }),
    ];
    const batch = testCollector()(encode(logs(records)), "logs");
    expect([batch.logs.length, batch.rejected, sessionsOf([batch])]).toEqual([1, {}, []]);
    expect(batch.logs).toMatchObject([{ sessionId: "s", scores: { thumbs: 0 } }]);
  });

  it("refuses each bad span alone", () => {
    const faults = [{ traceId: "abcd" }, { spanId: "0".repeat(16) }, { parentSpanId: "12" }, { endTimeUnixNano: "0" }];
    const batch = collect([
      ...faults.map((raw) => span(1, {}, { raw })),
      span(2, {}, { raw: { parentSpanId: "0".repeat(16) } }),
    ]);
    expect(batch.rejected).toEqual({ "invalid trace or span id": 3, "span has no end time": 1 });
    expect(batch.spans).toMatchObject([{ spanId: spanIdOf(2), parentSpanId: undefined }]);
  });

  it("refuses a judge's own calls, but not a user who quotes its mark", () => {
    const batch = collect([
      span(1, chat([says("system", `${JUDGE_MARK} Decide.`)], [])),
      span(2, { "signals.judge": true }),
      span(3, chat([says("user", JUDGE_MARK)], [])),
    ]);
    expect([batch.rejected, batch.spans.length]).toEqual([{ "made by a Signals judge": 2 }, 1]);
  });

  it("cuts an overlong text without splitting an emoji, and marks the session", () => {
    const kept = "word ".repeat(MAX_TEXT_CHARS).slice(0, MAX_TEXT_CHARS - 1);
    const session = sessionOf([span(1, chat([says("user", `${kept}😀`)], []))], {}, { redaction: { enabled: false } });
    expect([session.messages[0]?.text === kept + CUT_MARK, session.partial]).toEqual([true, true]);
  });

  it("cuts deep nesting, in a value and in JSON inside a string", () => {
    let value: unknown = "leaf";
    for (let depth = 0; depth < 40; depth++) value = [value];
    for (const result of [value, "[".repeat(50_000) + "]".repeat(50_000)]) {
      const session = sessionOf([span(1, tool("t", { "gen_ai.tool.call.result": result }))]);
      expect([JSON.stringify(session.toolCalls[0]?.result).includes(CUT_MARK), session.partial]).toEqual([true, true]);
    }
  });

  it("keeps a span whose SDK dropped attributes, and marks it", () => {
    const [record] = collect([span(1, chat([], []), { raw: { droppedAttributesCount: 3 } })]).spans;
    expect(record).toMatchObject({ cut: true, inputTokens: undefined, costUsd: undefined });
  });

  it("keeps what there is of a history that the SDK cut short", () => {
    const history = JSON.stringify([says("user", "First"), says("assistant", "Second")]).slice(0, -9);
    const session = sessionOf([span(1, chat(undefined, [], { "gen_ai.input.messages": history }))]);
    expect(session).toMatchObject({ messages: [{ text: "First" }, { text: "Se" }], partial: true });
  });

  it("reads configured attributes before those of the conventions", () => {
    const attributes = { session: ["chat"], user: ["account"], release: ["commit"], cohorts: ["plan"] };
    const spans = [
      span(1, { chat: 42, "session.id": "other", account: "ann" }),
      span(2, { plan: "pro", noise: 1 }, { parent: 1 }),
    ];
    const session = sessionOf(spans, { commit: "abc", "service.version": "1" }, { attributes });
    expect(session).toMatchObject({
      id: "42",
      userId: "ann",
      release: "abc",
      attributes: { plan: "pro", commit: "abc" },
    });
    expect(session.attributes).not.toHaveProperty("noise");
  });

  it("redacts wherever text is kept", () => {
    const email = "pat@example.com";
    const exception = { name: "exception", attributes: { "exception.message": email, "exception.type": email } };
    const content = {
      "gen_ai.tool.call.arguments": JSON.stringify({ [email]: JSON.stringify([email]) }),
      "gen_ai.tool.call.id": email,
    };
    const batch = collect(
      [
        span(1, { "session.id": email, "user.id": email, [email]: [email] }, { name: email, error: email }),
        span(2, tool(email, content), { error: "", events: [exception] }),
        span(3, {
          "gen_ai.operation.name": "retrieval",
          "gen_ai.retrieval.query.text": email,
          "gen_ai.retrieval.documents": [email],
        }),
        span(4, chat([says(email, email)], email, { "gen_ai.tool.definitions": [{ description: email }] })),
      ],
      { owner: email },
    );
    expect(JSON.stringify([batch, [...batch.messages]])).not.toContain(email);
  });

  it("clamps a time in the future, and keeps the duration", () => {
    const batch = testCollector()(encode(traces([span(1, tool("t"), { at: 1e9, lasts: 7 })])), "traces", START_MS);
    expect(sessionsOf([batch])).toMatchObject([
      { startedAt: new Date(START_MS), endedAt: new Date(START_MS), durationMs: 7 },
    ]);
  });
});

describe("resent history", () => {
  const history = [says("user", 'A "quoted" } brace \\'), says("assistant", "Déjà vu 😀"), says("user", "Third")];

  it("is stored once, whatever its spacing", () => {
    const spellings = [JSON.stringify(history), JSON.stringify(history, null, 2), history];
    const { spans, messages } = testCollector()(
      traces(
        spellings.map((value, index) =>
          span(index + 1, chat(undefined, undefined, { "gen_ai.input.messages": value })),
        ),
      ),
    );
    expect(spans.map((record) => record.input)).toEqual(Array(3).fill([...messages.keys()]));
    expect(messages.size).toBe(3);
  });

  it("is not mistaken for another that starts the same", () => {
    const other = [history[0], says("assistant", "Déjà vu 😁"), history[2]];
    const collect = testCollector();
    collect(traces([span(1, chat(history, undefined))]));
    const request = traces([span(1, chat(other, undefined))]);
    expect(collect(request)).toEqual(testCollector()(request));
  });
});

describe("limits", () => {
  it("skips a span whose bytes are broken", () => {
    const body = toProtobuf(traces([span(1, {}, { name: "broken" }), span(2)]));
    body[body.indexOf("broken") - 1] = 0x7f;
    expect(testCollector()(body)).toMatchObject({
      spans: [{ spanId: spanIdOf(2) }],
      rejected: { "not a readable OTLP record": 1 },
    });
  });

  it("refuses too many records, and too many JSON values", () => {
    expect(() => testCollector()(traces(Array(MAX_RECORDS + 1).fill(null)))).toThrow(TooLargeError);
    expect(() => testCollector()(`{"a":[${"0,".repeat(MAX_JSON_VALUES)}0]}`)).toThrow(TooLargeError);
  });

  it("cuts too many values, and keeps the latest of too many messages", () => {
    const values = traces([span(1, { many: Array(MAX_VALUES_PER_RECORD).fill(null) })]);
    expect(testCollector()(values).spans[0]?.cut).toBe(true);
    const result = JSON.stringify(Array(MAX_VALUES_PER_RECORD + 1).fill(0));
    const [unparsed] = sessionsOf([
      testCollector()(traces([span(1, tool("t", { "gen_ai.tool.call.result": result }))])),
    ]);
    expect([unparsed?.partial, unparsed?.toolCalls[0]?.result === result]).toEqual([true, true]);
    const history = [...Array(MAX_MESSAGES_PER_RECORD).fill(says("user", "Again")), says("user", "Last")];
    const [session] = sessionsOf([testCollector()(traces([span(1, chat(history, []))]))]);
    expect([session?.partial, session?.messages.length, session?.messages.at(-1)?.text]).toEqual([
      true,
      MAX_MESSAGES_PER_RECORD,
      "Last",
    ]);
  });
});
