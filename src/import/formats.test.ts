import { createReadStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { gunzipSync } from "node:zlib";
import { stringify } from "csv-stringify/sync";
import { describe, expect, it } from "vitest";
import { testCollector } from "../../test/support/collect.js";
import { sessionsOf } from "../sessions/batches.js";
import { converted } from "./convert.js";
import { itemsIn } from "./files.js";

const collect = testCollector({ redaction: { enabled: false } });
const AT_MS = Date.UTC(2026, 0, 1);

async function readChunks(chunks, options = {}, path?: string) {
  const [batches, faults, warnings] = [[], [], new Set()];
  const tally = { rows: {}, earliestMs: Infinity, warn: (warning) => warnings.add(warning) };
  for await (const { request, fault, line } of converted(itemsIn(chunks, path), { atMs: AT_MS, ...options }, tally)) {
    if (request) batches.push(collect(String(request.body), request.kind));
    else faults.push(`${line}: ${fault}`);
  }
  return { batches, sessions: sessionsOf(batches), faults, warnings: [...warnings], rows: tally.rows };
}
const read = (text, options?) => readChunks(Readable.from([Buffer.from(text)]), options);
const lines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
function readFixture(name: string) {
  const path = join(import.meta.dirname, "fixtures", name);
  return name.endsWith(".gz") ? read(gunzipSync(readFileSync(path))) : readChunks(createReadStream(path), {}, path);
}
const talk = ({ messages }) => messages.filter(({ role }) => role !== "system").map(({ text }) => text);

describe("transcripts", () => {
  const call = (id, order) => ({ id, type: "function", function: { name: "refund", arguments: `{"order":${order}}` } });
  const OPENAI = [
    { role: "system", content: "Be kind." },
    { role: "user", content: "Hi" },
    { role: "user", content: "yes" },
    { role: "assistant", content: "Wait.", tool_calls: [call("a", 1), call("b", "1234567890123456789")] },
    { role: "tool", tool_call_id: "b", content: "Error: closed" },
    { role: "tool", tool_call_id: "a", content: "done" },
    { role: "assistant", content: "Wait." },
    { role: "user", content: "yes" },
    { role: "assistant", content: "Wait." },
    { role: "user", content: "Hello?" },
  ];
  const use = (id, order) => ({ type: "tool_use", id, name: "refund", input: { order } });
  const ANTHROPIC = [
    ...OPENAI.slice(1, 3),
    { role: "assistant", content: [{ type: "text", text: "Wait." }, use("a", 1), use("b", "1234567890123456789")] },
    {
      role: "user",
      content: [
        { type: "tool_result", tool_use_id: "b", content: "Error: closed", is_error: true },
        { type: "tool_result", tool_use_id: "a", content: [{ type: "text", text: "done" }] },
      ],
    },
    ...OPENAI.slice(6),
  ];
  const row = {
    id: "c",
    user: "u",
    release: "1.0",
    time: "2026-01-02 10:00:00",
    scores: { ok: false },
    messages: OPENAI,
  };

  it.each([
    ["OpenAI's shape", lines(row)],
    ["Anthropic's shape", lines({ ...row, system: "Be kind.", messages: ANTHROPIC })],
    ["an indented list from Windows", `\ufeff${JSON.stringify([row], null, 2).replaceAll("\n", "\r\n")}`],
    ["a reply with a list", JSON.stringify({ data: [row] })],
    ["CSV", stringify([row], { header: true, bom: true, delimiter: ";", record_delimiter: "windows" })],
    ["a shorter copy and then the whole", lines({ ...row, scores: {}, messages: OPENAI.slice(0, 7) }, row)],
    [
      "other names",
      lines({
        SessionID: "c",
        metadata: { userId: "u", version: "1.0" },
        created_at: 1767348000,
        scores: [{ name: "ok", value: 0 }],
        log: OPENAI,
      }),
    ],
  ])("are read from %s", async (_, file) => {
    const { sessions, faults, warnings } = await read(file);
    expect([faults, warnings]).toEqual([[], []]);
    expect(sessions).toMatchObject([
      {
        id: "c",
        userId: "u",
        release: "1.0",
        startedAt: new Date("2026-01-02T10:00:00Z"),
        scores: { ok: 0 },
        partial: false,
        modelCalls: [{ turn: 2 }, { turn: 2 }, { turn: 3 }],
        toolCalls: [
          { arguments: { order: 1 }, result: "done", failed: false },
          { arguments: { order: "1234567890123456789" }, error: "Error: closed", failed: true },
        ],
      },
    ]);
    expect(sessions[0].messages.map(({ text }) => text)).toEqual([
      "Be kind.",
      "Hi",
      "yes",
      "Wait.",
      "Wait.",
      "yes",
      "Wait.",
      "Hello?",
    ]);
  });

  it("with no id are a session each, the same ones each time, and may be bare lists", async () => {
    const file = lines(OPENAI, OPENAI, OPENAI.slice(0, 2));
    const [first, again] = [await read(file), await read(file, { atMs: AT_MS + 5000 })];
    expect(first.sessions).toHaveLength(3);
    expect(
      sessionsOf([...first.batches, ...again.batches])
        .map(talk)
        .sort(),
    ).toEqual(first.sessions.map(talk).sort());
  });

  const table = [
    { ChatID: "a", Sender: "Agent ", Body: "Hello.", time: "2026-01-02 10:00:05" },
    { ChatID: "b", Sender: "customer", Body: "Yo", time: "2026-01-02 10:00:01" },
    { ChatID: "a", Sender: "customer", Body: "Hi", time: "2026-01-02 10:00:00" },
    { ChatID: "b", Sender: "agent", Body: "Hey.", time: "2026-01-02 10:00:09" },
  ];
  const [hi, hello, yo, hey] = ["Hi", "Hello.", "Yo", "Hey."].map((content, index) => ({
    role: index % 2 ? "assistant" : "user",
    content,
  }));

  it.each([
    ["a line for each message", lines(...table)],
    ["a list of the messages of several conversations", JSON.stringify(table)],
    ["rows with a trace's fields", lines(...table.map((one, id) => ({ ...one, id, timestamp: one.time, tags: [] })))],
    [
      "transcripts with a trace's fields",
      lines(
        ...[
          [hi, hello],
          [yo, hey],
        ].map((log, id) => ({ id, timestamp: AT_MS, tags: [], log })),
      ),
    ],
    ["a table with stray spaces", stringify(table, { header: true, delimiter: ", " }).replace("\n", "\n  \n")],
    ["a table of messages", stringify(table, { header: true })],
    [
      "a list of lists",
      JSON.stringify(
        [
          [hi, hello],
          [yo, hey],
        ],
        null,
        2,
      ),
    ],
    [
      "a log of requests",
      lines(
        { messages: [hi], completion: "Hello." },
        { request: { messages: [yo] }, response: { choices: [{ message: hey }] } },
      ),
    ],
  ])("are told apart and complete in %s", async (_, file) => {
    const { sessions, faults, warnings } = await read(file);
    expect([faults, warnings]).toEqual([[], []]);
    expect(sessions.map(talk).sort()).toEqual([
      ["Hi", "Hello."],
      ["Yo", "Hey."],
    ]);
  });

  it("keep a message's time and finish reason, and the tool calls that the AI SDK saves", async () => {
    const refund = { type: "tool-refund", toolCallId: "a", state: "output-error", input: {}, errorText: "closed" };
    const messages = [
      { ...hi, createdAt: "2025-03-01T10:00:00Z" },
      { role: "assistant", parts: [refund] },
      { ...hello, finish_reason: "length" },
    ];
    expect((await read(lines({ messages }))).sessions).toMatchObject([
      {
        startedAt: new Date("2025-03-01T10:00:00Z"),
        toolCalls: [{ name: "refund", error: "closed" }],
        modelCalls: [{}, { finishReason: "length" }],
      },
    ]);
  });

  it("that share an id and have no time keep the file's order, and a second answer is not dropped in silence", async () => {
    const parts = await read(lines({ id: 1, messages: [hi, hello] }, { id: 1, messages: [yo, hey, hey, hey] }));
    expect(talk(parts.sessions[0]).slice(0, 3)).toEqual(["Hi", "Hello.", "Yo"]);
    const trials = await read(lines({ id: 1, messages: [hi, hello] }, { id: 1, messages: [hi, hey] }));
    expect(trials.warnings.join()).toMatch(/share an id/);
  });

  it("are refused if a role or the text cannot be read, since they would count as empty answers", async () => {
    const file = lines({ messages: [hi, { ...hello, role: "clerk" }] }, { messages: [{ role: "user", said: "Hi" }] });
    expect((await read(file)).faults.join("\n")).toMatch(/^1: .*role "clerk".*\n2: .*"content"/);
  });

  it("that are bad are named by their line, and the rest goes on", async () => {
    const bad = [{ messages: [] }, { ...row, time: "03/04/2026" }, { messages: [{ text: "Hi" }] }, { question: "Hi" }];
    const { sessions, faults } = await read(lines(...bad, row));
    expect(sessions).toHaveLength(1);
    expect(faults.join("\n")).toMatch(/^1: .*no message.*\n2: .*ambiguous.*\n3: .*no role.*\n4: .*--messages/);
  });

  it("warn of a flag that names nothing, and of an id that two of them share", async () => {
    const { warnings } = await read(lines(row, { ...row, messages: OPENAI.slice(9) }), { user: "who" });
    expect(warnings.join()).toMatch(/no "who".*share an id/);
  });

  it("make requests that grow as they do", async () => {
    const long = Array.from({ length: 3000 }, (_, index) => ({
      role: index % 2 ? "assistant" : "user",
      content: `Line ${index % 4}`,
    }));
    const { sessions, batches } = await read(lines({ messages: long }));
    expect(talk(sessions[0])).toEqual(long.map(({ content }) => content));
    expect(batches.flatMap(({ spans }) => spans.flatMap(({ input = [] }) => input))).toHaveLength(1500);
  });
});

it.each(["phoenix-api.json.gz", "phoenix-otlp.json.gz", "phoenix.jsonl.gz", "phoenix.csv.gz", "phoenix.parquet"])(
  "reads %s as the spans that Phoenix was sent",
  async (name) => {
    const { sessions, faults, rows } = await readFixture(name);
    expect([faults, rows]).toEqual([[], { phoenix: 30 }]);
    expect(sessions).toMatchObject([
      {
        id: "sess-1",
        inputTokens: 400,
        modelCalls: [{}, {}, {}, {}],
        toolCalls: [
          { name: "get_order", arguments: { order_id: "W123" }, result: { status: "delivered" } },
          { name: "issue_refund", failed: true, error: expect.stringContaining("refund window closed") },
        ],
      },
    ]);
    expect(talk(sessions[0]).slice(1)).toEqual([
      "Order W123 was delivered.",
      "Refund it, s'il vous plaît",
      "I have issued your refund.",
    ]);
  },
);

it.each(["langsmith.jsonl.gz", "langsmith.parquet"])("reads the runs of %s, with their threads", async (name) => {
  const { sessions, faults } = await readFixture(name);
  expect([faults, sessions]).toMatchObject([
    [],
    [
      {
        id: "chat-1",
        userId: "u1",
        output: "I have issued your refund.",
        toolCalls: [
          { name: "ask_policy_agent", thread: "main" },
          { name: "search_policy", thread: "agent" },
          { name: "issue_refund", failed: true, arguments: { order_id: "A-17" } },
        ],
      },
    ],
  ]);
  expect(talk(sessions[0])).toHaveLength(4);
});

describe("Langfuse", () => {
  const at = (second) => `2026-01-02T10:00:0${second}.000Z`;
  const question = [{ role: "user", content: "Refund it" }];
  const identity = { sessionId: "s", userId: "u", release: "1.0", environment: "default" };
  const trace = {
    id: "t-1",
    timestamp: at(0),
    name: "chat",
    input: "Refund it",
    output: "Done.",
    tags: [],
    ...identity,
  };
  const observation = (id, type, second, fields) => ({
    id,
    traceId: "t-1",
    type,
    startTime: at(second),
    endTime: at(second + 1),
    parentObservationId: null,
    level: "DEFAULT",
    statusMessage: null,
    name: id,
    ...fields,
  });
  const observations = [
    observation("refund", "TOOL", 1, {
      input: { order: 1 },
      output: null,
      level: "ERROR",
      statusMessage: "closed",
      model: null,
      usageDetails: {},
    }),
    observation("answer", "GENERATION", 3, {
      input: question,
      output: { role: "assistant", content: "Done." },
      model: "gpt-4o",
      usageDetails: { input: 10, output: 5, total: 15 },
    }),
  ];
  const scores = [
    { id: "x", traceId: "t-1", name: "thumbs", value: 0, dataType: "BOOLEAN", comment: "No", timestamp: at(9) },
  ];
  const exported = (row) =>
    Object.fromEntries(
      Object.entries(row).map(([key, value]) => [
        key
          .replace(/[A-Z]/g, "_$&")
          .toLowerCase()
          .replace(/^model$/, "provided_model_name"),
        /time/i.test(key)
          ? value.replace("T", " ").replace("Z", "000")
          : /put$/.test(key) && value
            ? JSON.stringify(value)
            : value,
      ]),
    );
  const csv = (rows) => stringify(rows.map(exported), { header: true });

  it.each([
    ["a trace from its API", [JSON.stringify({ ...trace, observations, scores }, null, 2)]],
    [
      "pages of its API",
      [observations, scores, [{ ...trace, observations: ["refund"] }]].map((data) =>
        JSON.stringify({ data, meta: {} }),
      ),
    ],
    ["its export as JSON lines", [observations, [trace], scores].map((rows) => lines(...rows.map(exported)))],
    ["its export as CSV", [observations, [trace], scores].map(csv)],
    [
      "its enriched export",
      [observations.map((one) => ({ ...one, ...identity })), scores].map((rows) => lines(...rows.map(exported))),
    ],
  ])("is read from %s", async (_, files) => {
    const all = await Promise.all(files.map((file) => read(file)));
    expect(all.flatMap(({ faults }) => faults)).toEqual([]);
    const sessions = sessionsOf(all.flatMap(({ batches }) => batches));
    expect(sessions).toMatchObject([
      {
        id: "s",
        userId: "u",
        release: "1.0",
        environment: "",
        partial: false,
        inputTokens: 10,
        modelCalls: [{ responseModel: "gpt-4o" }],
        toolCalls: [{ name: "refund", arguments: { order: 1 }, error: "closed" }],
        feedback: [{ name: "thumbs", value: 0, comment: "No" }],
      },
    ]);
    expect(talk(sessions[0])).toEqual(["Refund it", "Done."]);
  });
});
