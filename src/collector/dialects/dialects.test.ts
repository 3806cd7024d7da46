/** What each convention allows beyond the captures. */
import { describe, expect, it } from "vitest";
import { testCollector } from "../../../test/support/collect.js";
import { chat, type SpanFields, says, span, tool, traces } from "../../../test/support/otlp.js";
import { sessionsOf } from "../../sessions/batches.js";

const json = JSON.stringify;
const sessionOf = (attributes: Record<string, unknown>, fields?: SpanFields, settings = {}) =>
  sessionsOf([testCollector(settings)(traces([span(1, attributes, fields)]))], { countEmptySessions: true })[0]!;

const ARGUMENTS = { city: "Oslo" };
const OPENAI = [
  { role: "user", content: "Weather?" },
  {
    role: "assistant",
    content: null,
    tool_calls: [{ id: "c", type: "function", function: { name: "weather", arguments: json(ARGUMENTS) } }],
  },
  { role: "tool", tool_call_id: "c", content: '{"rain":true}' },
];
const CONVERSATION = {
  messages: [
    { role: "user", text: "Weather?" },
    { role: "assistant", text: "Rain." },
  ],
  toolCalls: [{ name: "weather", arguments: ARGUMENTS, result: { rain: true }, failed: false }],
  modelCalls: [{ output: "Rain." }],
};

describe("message formats", () => {
  const constructed = (name: string, kwargs: object) => ({
    lc: 1,
    type: "constructor",
    id: ["langchain", name],
    kwargs,
  });
  it.each([
    ["OpenAI chat", { messages: OPENAI }, { choices: [{ message: { role: "assistant", content: "Rain." } }] }],
    [
      "OpenAI responses",
      {
        input: [
          {
            role: "user",
            content: [{ type: "input_text", text: "Weather?" }],
          },
          { type: "function_call", id: "fc_1", call_id: "c", name: "weather", arguments: json(ARGUMENTS) },
          { type: "function_call_output", call_id: "c", output: '{"rain":true}' },
        ],
      },
      {
        output: [
          { type: "reasoning", summary: [] },
          { type: "message", role: "assistant", content: [{ type: "output_text", text: "Rain." }] },
        ],
      },
    ],
    [
      "Anthropic",
      [
        { role: "user", content: "Weather?" },
        { role: "assistant", content: [{ type: "tool_use", id: "c", name: "weather", input: ARGUMENTS }] },
        {
          role: "user",
          content: [{ type: "tool_result", tool_use_id: "c", content: [{ type: "text", text: '{"rain":true}' }] }],
        },
      ],
      [
        { type: "thinking", thinking: "Hm." },
        { type: "text", text: "Rain." },
      ],
    ],
    [
      "Gemini",
      {
        contents: [
          { role: "user", parts: [{ text: "Weather?" }] },
          { role: "model", parts: [{ functionCall: { name: "weather", args: ARGUMENTS } }] },
          { role: "user", parts: [{ functionResponse: { name: "weather", response: { rain: true } } }] },
        ],
      },
      { candidates: [{ content: { role: "model", parts: [{ text: "Hm.", thought: true }, { text: "Rain." }] } }] },
    ],
    [
      "Bedrock",
      [
        { role: "user", content: [{ text: "Weather?" }] },
        { role: "assistant", content: [{ toolUse: { toolUseId: "c", name: "weather", input: ARGUMENTS } }] },
        { role: "user", content: [{ toolResult: { toolUseId: "c", content: [{ json: { rain: true } }] } }] },
      ],
      { output: { message: { role: "assistant", content: [{ text: "Rain." }] } } },
    ],
    [
      "LangChain",
      [
        [
          constructed("HumanMessage", { content: "Weather?" }),
          { type: "ai", data: { content: "", tool_calls: [{ id: "c", name: "weather", args: ARGUMENTS }] } },
          { type: "tool", tool_call_id: "c", content: '{"rain":true}' },
        ],
      ],
      { generations: [[{ text: "Rain.", message: constructed("AIMessageChunk", { content: "Rain." }) }]] },
    ],
  ])("reads %s", (_, input, output) => {
    expect(sessionOf(chat(input, output))).toMatchObject(CONVERSATION);
  });

  it.each([['{"label":"spam"}'], ["[1,2,3]"], ["[not JSON"]])("keeps the answer %s as it is", (answer) => {
    expect(sessionOf(chat([], undefined, { "gen_ai.completion": answer })).output).toBe(answer);
    expect(sessionOf(chat([], [{ role: "assistant", content: answer }])).output).toBe(answer);
  });

  it("stores no image data", () => {
    const image = { role: "user", parts: [{ type: "blob", modality: "image", content: "iVBORw0KGgo" }] };
    const batch = testCollector()(traces([span(1, chat([image], []))]));
    expect([...batch.messages.values()].join()).not.toContain("iVBOR");
    expect(sessionsOf([batch])[0]?.modelCalls[0]?.turn).toBe(1);
  });
});

describe("where the messages are", () => {
  const model = { "gen_ai.request.model": "m" };
  const event = (name: string, attributes: Record<string, unknown>) => ({ name, attributes });
  const answer = [says("assistant", "Rain.")];
  const DETAILS = "gen_ai.client.inference.operation.details";

  it.each<[string, Record<string, unknown>, SpanFields["events"]]>([
    ["structured attributes", { ...model, "gen_ai.input.messages": OPENAI, "gen_ai.output.messages": answer }, []],
    [
      "a details event",
      model,
      [event(DETAILS, { "gen_ai.input.messages": OPENAI, "gen_ai.output.messages": json(answer) })],
    ],
    [
      "content events",
      model,
      [
        event("gen_ai.content.prompt", { "gen_ai.prompt": json(OPENAI) }),
        event("gen_ai.content.completion", { "gen_ai.completion": "Rain." }),
      ],
    ],
    [
      "message events",
      model,
      [
        ...OPENAI.map((message) => event(`gen_ai.${message.role}.message`, { "gen_ai.event.content": json(message) })),
        event("gen_ai.choice", { "gen_ai.event.content": json({ message: { content: "Rain." } }) }),
      ],
    ],
    [
      "indexed attributes",
      {
        "llm.request.type": "chat",
        "gen_ai.prompt.10.role": "tool",
        "gen_ai.prompt.10.tool_call_id": "c",
        "gen_ai.prompt.10.content": '{"rain":true}',
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": '[{"type":"text","text":"Weather?"}]',
        "gen_ai.prompt.2.role": "assistant",
        "gen_ai.prompt.2.tool_calls.0.id": "c",
        "gen_ai.prompt.2.tool_calls.0.name": "weather",
        "gen_ai.prompt.2.tool_calls.0.arguments": json(ARGUMENTS),
        "gen_ai.completion.0.content": "Rain.",
      },
      [],
    ],
    [
      "OpenInference's parts",
      {
        "openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "Weather?",
        "llm.input_messages.1.message.role": "assistant",
        "llm.input_messages.1.message.contents.0.message_content.type": "tool_use",
        "llm.input_messages.1.message.contents.0.tool_call.id": "c",
        "llm.input_messages.1.message.contents.0.tool_call.function.name": "weather",
        "llm.input_messages.1.message.contents.0.tool_call.function.arguments": json(ARGUMENTS),
        "llm.input_messages.2.message.role": "tool",
        "llm.input_messages.2.message.tool_call_id": "c",
        "llm.input_messages.2.message.content": '{"rain":true}',
        "llm.output_messages.0.message.contents.0.message_content.type": "text",
        "llm.output_messages.0.message.contents.0.message_content.text": "Rain.",
      },
      [],
    ],
    [
      "the AI SDK's earlier keys",
      { "ai.operationId": "ai.streamText.doStream", "ai.prompt.messages": json(OPENAI), "ai.result.text": "Rain." },
      [],
    ],
    [
      "Pydantic AI's earlier list",
      {
        ...model,
        "logfire.msg": "chat",
        events: json([...OPENAI, { "event.name": "gen_ai.choice", message: { role: "assistant", content: "Rain." } }]),
      },
      [],
    ],
    [
      "Logfire's request",
      { "logfire.msg": "chat", request_data: json({ messages: OPENAI }), response_data: json({ message: answer[0] }) },
      [],
    ],
    [
      "the ADK's earlier keys",
      {
        ...model,
        "gcp.vertex.agent.llm_request": json({ contents: OPENAI }),
        "gcp.vertex.agent.llm_response": json({ content: { role: "model", parts: [{ text: "Rain." }] } }),
      },
      [],
    ],
  ])("reads %s", (_, attributes, events) => {
    const session = sessionOf(attributes, { events });
    expect(session).toMatchObject(CONVERSATION);
    expect(json(session.attributes)).not.toMatch(/Weather|Rain/);
  });

  it("prefers an attribute to an event", () => {
    const events = [event(DETAILS, { "gen_ai.output.messages": "From the event" })];
    expect(sessionOf(chat([], answer), { events }).output).toBe("Rain.");
  });

  it("reads OpenInference's whole request when the SDK dropped flattened keys", () => {
    const attributes = {
      "openinference.span.kind": "LLM",
      "llm.input_messages.9.message.content": "Rest",
      "input.value": json(OPENAI),
      "output.value": "Rain.",
    };
    expect(sessionOf(attributes, { raw: { droppedAttributesCount: 9 } })).toMatchObject({
      ...CONVERSATION,
      partial: true,
    });
  });
});

describe("evidence", () => {
  it.each([
    { "gen_ai.prompt.name": "triage", "gen_ai.prompt.version": "3" },
    { "langfuse.observation.prompt.name": "triage", "langfuse.observation.prompt.version": 3 },
    { "traceloop.prompt.key": "triage", "traceloop.prompt.version": 3 },
    { "ai.telemetry.metadata.langfusePrompt": json({ name: "triage", version: 3 }) },
  ])("reads the prompt from %j", (attributes) => {
    const prompt = { promptName: "triage", promptVersion: "3" };
    expect(sessionOf(chat([], [], attributes))).toMatchObject({ ...prompt, modelCalls: [prompt] });
  });

  it.each([
    {
      "gen_ai.operation.name": "retrieval",
      "gen_ai.retrieval.query.text": "bags",
      "gen_ai.retrieval.documents": json([{ id: "d", score: 0.5, content: "Two" }]),
    },
    {
      "openinference.span.kind": "RETRIEVER",
      "input.value": "bags",
      "retrieval.documents.0.document.id": "d",
      "retrieval.documents.0.document.score": 0.5,
      "retrieval.documents.0.document.content": "Two",
    },
    {
      "langfuse.observation.type": "retriever",
      "langfuse.observation.input": json({ query: "bags" }),
      "langfuse.observation.output": json([{ page_content: "Two", score: 0.5, metadata: { source: "d" } }]),
    },
  ])("reads a retrieval (%#)", (attributes) => {
    expect(sessionOf(attributes)).toMatchObject({
      messages: [],
      retrievals: [{ query: "bags", documents: [{ id: "d", score: 0.5, content: "Two" }] }],
    });
  });

  it.each([
    { "gen_ai.usage.input_tokens": 100, "gen_ai.usage.cache_read.input_tokens": 90 },
    { "gen_ai.usage.input_tokens": 10, "gen_ai.usage.cache_read_input_tokens": 90 },
    { "llm.token_count.prompt": 100, "llm.token_count.prompt_details.cache_read": 90 },
    { "langfuse.observation.usage_details": json({ input: 10, input_cached_tokens: 90, total: 100 }) },
    { "langfuse.observation.usage_details": json({ input: 100, input_cached_tokens: 90, total: 100 }) },
  ])("counts cached tokens once, at their own price: %j", (usage) => {
    const session = sessionOf(
      chat([], [], { "gen_ai.request.model": "gpt-4o-mini", "gen_ai.provider.name": "a-gateway", ...usage }),
    );
    expect(session.inputTokens).toBe(100);
    expect(session.costUsd).toBeCloseTo((10 * 0.15 + 90 * 0.075) / 1e6, 12);
  });

  it("takes a reported cost as it is, and gives an unknown model none", () => {
    const usage = { "gen_ai.request.model": "our-own-model", "gen_ai.usage.input_tokens": 100 };
    expect(sessionOf(usage).costUsd).toBe(0);
    expect(sessionOf({ ...usage, "gen_ai.usage.cost": 0.25 }).costUsd).toBe(0.25);
  });

  it.each([
    ["MAX_TOKENS", "length"],
    ["end_turn", "stop"],
    ["tool-calls", "tool_call"],
    ["SAFETY", "content_filter"],
  ])("spells the finish reason %s as %s", (sent, finishReason) => {
    expect(sessionOf(chat([], [], { "gen_ai.response.finish_reasons": [sent] })).modelCalls).toMatchObject([
      { finishReason },
    ]);
  });

  it("leaves out LlamaIndex's preparation of a call, and its wrapping of a result", () => {
    const kind = (name: string) => ({ "openinference.span.kind": name });
    expect(sessionOf(kind("LLM"), { name: "OpenAI._prepare_chat_with_tools" }).modelCalls).toEqual([]);
    const wrapped = json({ blocks: [], tool_name: "weather", raw_output: { rain: true }, is_error: false });
    expect(sessionOf({ ...kind("TOOL"), "output.value": wrapped }).toolCalls[0]?.result).toEqual({ rain: true });
  });

  it("does not take an embedding for a model call", () => {
    const attributes = {
      "gen_ai.operation.name": "embeddings",
      "gen_ai.request.model": "m",
      "gen_ai.usage.input_tokens": 7,
    };
    expect(sessionOf(attributes)).toMatchObject({ modelCalls: [], inputTokens: 7 });
  });
});

describe("failures", () => {
  const thrown = (type: string) => ({
    error: "paused",
    events: [{ name: "exception", attributes: { "exception.type": type } }],
  });

  it.each<[string, Record<string, unknown>, SpanFields, string]>([
    ["a status alone", {}, { error: "" }, ""],
    ["a type alone", { "error.type": "tool_error" }, {}, "tool_error"],
    [
      "MCP's flag",
      { "gen_ai.tool.call.result": json({ isError: true, content: [{ type: "text", text: "No seat" }] }) },
      {},
      "No seat",
    ],
  ])("sees a failed tool in %s", (_, attributes, fields, error) => {
    expect(sessionOf(tool("book", attributes), fields).toolCalls).toMatchObject([{ failed: true, error }]);
  });

  it("believes a span that succeeded over a result that reads like an error", () => {
    expect(sessionOf(tool("read_log", { "gen_ai.tool.call.result": "Error: disk full" })).toolCalls[0]?.failed).toBe(
      false,
    );
  });

  it("does not take a pause for a failure", () => {
    expect(sessionOf(tool("ask"), thrown("langgraph.errors.GraphInterrupt")).toolCalls[0]?.failed).toBe(false);
    expect(sessionOf(tool("ask"), { error: "GraphInterrupt((Interrupt(value=1),))" }).toolCalls[0]?.failed).toBe(false);
    expect(sessionOf(tool("ask"), thrown("app.Handoff")).toolCalls[0]?.failed).toBe(true);
    expect(sessionOf(tool("ask"), thrown("app.Handoff"), { controlFlowErrors: ["Handoff"] }).toolCalls[0]?.failed).toBe(
      false,
    );
  });
});
