import { describe, expect, it } from "vitest";
import { testCollector } from "../../../test/support/collect.js";
import { chat, says, span, tool, traces } from "../../../test/support/otlp.js";
import { Config } from "../../schemas/config/index.js";
import { sessionsOf } from "../../sessions/batches.js";

const collect = testCollector();
const read = (spans, settings = {}) => sessionsOf([collect(traces(spans))], Config.parse(settings))[0];
const resultOf = (result) =>
  read([span(1, tool("t", { "gen_ai.tool.call.result": JSON.stringify(result) }))]).toolCalls[0];
const texts = (session) => session.messages.map(({ text }) => text);
const PNG = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), Buffer.alloc(2992)]).toString("base64");
const MARKER = "[image/png, 3000 bytes]";

describe("media", () => {
  const blocks = [
    { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } },
    { type: "image", data: PNG, mimeType: "image/png" },
    { type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } },
    { type: "blob", modality: "image", mime_type: "image/png", content: PNG },
    { inlineData: { mimeType: "image/png", data: PNG } },
    { type: "resource", resource: { uri: "file:///a.png", mimeType: "image/png", blob: PNG } },
  ];

  it.each(blocks)("is a marker in a message and in a tool's result: %#", (block) => {
    const told = {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: "c", content: [{ type: "text", text: "Here:" }, block] }],
    };
    const asked = { role: "assistant", content: [{ type: "tool_use", id: "c", name: "look", input: {} }] };
    const batch = collect(traces([span(1, chat([{ role: "user", content: [block] }, asked, told], undefined))]));
    const [session] = sessionsOf([batch]);
    expect([...texts(session), session.toolCalls[0].result]).toEqual([MARKER, `Here:\n${MARKER}`]);
    expect([...batch.messages.values()].join()).not.toContain(PNG.slice(0, 20));
    expect(resultOf({ content: [block], isError: false }).result).toBe(MARKER);
  });

  it("is found in any field, and a record of a file is left alone", () => {
    const file = { type: "file", name: "a.txt", content: "hello" };
    expect(resultOf({ screenshot: PNG, file }).result).toEqual({ screenshot: MARKER, file });
  });
});

describe("a tool's result", () => {
  const own = { status: "delivered" };
  const text = JSON.stringify(own);
  it.each([
    JSON.stringify(text),
    { content: [{ type: "text", text, annotations: null }], structuredContent: own, isError: false },
    { content: [], structuredContent: own },
    { type: "text", text },
    [{ type: "input_text", text }],
    { result: text },
  ])("is unwrapped from %j", (wrapped) => expect(resultOf(wrapped)).toMatchObject({ result: own, failed: false }));

  it.each([{ result: "ok" }, { content: "A page." }, { type: "text", text: "Hi", author: "Pat" }])(
    "keeps its own shape %j",
    (result) => expect(resultOf(result).result).toEqual(result),
  );

  it("keeps the wrapper's word that it failed", () => {
    expect(resultOf({ content: [{ type: "text", text: "closed" }], isError: true })).toMatchObject({
      failed: true,
      error: "closed",
    });
  });

  it("is read for a tool that the provider ran", () => {
    const parts = [
      {
        type: "server_tool_call",
        id: "s",
        name: "web_search",
        server_tool_call: { type: "web_search", query: "rain" },
      },
      {
        type: "server_tool_call_response",
        id: "s",
        server_tool_call_response: { type: "web_search", results: ["wet"] },
      },
    ];
    expect(read([span(1, chat([says("user", "Rain?")], [{ role: "assistant", parts }]))]).toolCalls).toMatchObject([
      { name: "web_search", arguments: { query: "rain" }, result: { results: ["wet"] } },
    ]);
  });
});

it("keeps every digit of a long integer", () => {
  const calls = ["1234567890123456789", "1234567890123456790"].map((id, index) =>
    span(
      index + 1,
      tool("get", {
        "gen_ai.tool.call.arguments": `{"id":${id},"note":"a, 1234567890123456701","n":1.5e300,"m":9007199254740991}`,
      }),
    ),
  );
  const rest = { note: "a, 1234567890123456701", n: 1.5e300, m: 9007199254740991 };
  expect(read(calls).toolCalls.map((call) => call.arguments)).toEqual([
    { id: "1234567890123456789", ...rest },
    { id: "1234567890123456790", ...rest },
  ]);
});

describe("JSON that the SDK cut short", () => {
  const long = 'A "long" réponse.\n'.repeat(40);
  const cutAt = (length, messages) => JSON.stringify(messages).slice(0, length);

  it("gives the text up to the cut, wherever that falls", () => {
    for (let length = 130; length < 170; length++) {
      const session = read([
        span(1, {
          "gen_ai.operation.name": "chat",
          "gen_ai.input.messages": cutAt(length + 30, [says("system", "Help."), says("user", long)]),
          "gen_ai.output.messages": cutAt(length, [says("assistant", long)]),
        }),
      ]);
      expect(session.partial).toBe(true);
      expect(session.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant"]);
      for (const text of texts(session).slice(1))
        expect([text.length > 15, long.startsWith(text)]).toEqual([true, true]);
    }
  });

  it("invents no message from a cut in the history", () => {
    const history = [says("user", "Hi"), says("assistant", long), says("user", "More")];
    const first = span(1, chat(history.slice(0, 1), [history[1]]));
    for (let length = 62; length < 150; length++) {
      const second = span(2, {
        ...chat(undefined, [says("assistant", "Done.")]),
        "gen_ai.input.messages": cutAt(length, history),
      });
      expect(texts(read([first, second]))).toEqual(["Hi", long, "Done."]);
    }
  });

  it("is not assumed of a model's own broken JSON", () => {
    const session = read([span(1, { "openinference.span.kind": "LLM", "output.value": '{"answer": "It was' })]);
    expect(session).toMatchObject({ output: '{"answer": "It was', partial: false });
  });
});

it.each([
  ["<think>sorry, I must check</think>Your order shipped.", "Your order shipped."],
  ["\n<thinking>a</thinking>\n<think>b</think>\n\nShipped.", "Shipped."],
  ["sorry, I must check\n</think>\n\nShipped.", "Shipped."],
  ["<think>sorry, I must", ""],
  ["Wrap it in <think> and </think>\nlike so.", "Wrap it in <think> and </think>\nlike so."],
])("the answer %j is %j", (given, output) => {
  expect(read([span(1, chat([says("user", "<think>Hi</think>")], [says("assistant", given)]))])).toMatchObject({
    output,
    modelCalls: [{ output }],
    messages: expect.arrayContaining([expect.objectContaining({ text: "<think>Hi</think>" })]),
  });
});

it("prices a model by the settings", () => {
  const usage = {
    "gen_ai.usage.input_tokens": 2000,
    "gen_ai.usage.output_tokens": 100,
    "gen_ai.usage.cache_read.input_tokens": 1000,
  };
  const cost = (prices) =>
    read([span(1, chat([], [], { "gen_ai.request.model": "Shop-Prod", ...usage }))], { prices }).costUsd;
  expect(cost({})).toBe(0);
  expect(cost({ "shop-*": { input: 9, output: 9 }, "shop-prod": { input: 2, output: 10, cacheRead: 1 } })).toBeCloseTo(
    0.004,
    9,
  );
  expect(cost({ "shop-*": "gpt-4o-mini" })).toBeCloseTo(0.000285, 9);
});

it.each([
  ['"abc"', "abc"],
  ["None", undefined],
  ["undefined", undefined],
])("the session id %s is %s", (sent, id) => {
  expect(collect(traces([span(1, chat([], [], { "session.id": sent }))])).spans[0].sessionId).toBe(id);
});
