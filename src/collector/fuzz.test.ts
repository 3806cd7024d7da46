/** Any input gives a batch that assembles into valid sessions, or an `InputError`, which is a 400. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { testCollector } from "../../test/support/collect.js";
import { logRecord, logs, span, toProtobuf, traces } from "../../test/support/otlp.js";
import { InputError } from "../schemas/errors.js";
import { Session } from "../schemas/session.js";
import { sessionsOf } from "../sessions/batches.js";
import { LIBRARY_DIALECTS, STANDARD_DIALECT } from "./dialects/index.js";

const OPTIONS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) };
const collect = testCollector({ attributes: { cohorts: ["__proto__", "metadata"] } });

function expectSound(...requests: [Uint8Array | object, "traces" | "logs"][]) {
  const batches = requests.flatMap(([request, kind]) => {
    try {
      return [collect(request, kind)];
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  });
  // An odd run of backslashes before a surrogate's code is how JSON writes half a character.
  const stored = batches.flatMap((batch) => [JSON.stringify(batch), ...batch.messages.values()]).join();
  expect(stored).not.toMatch(/(?<!\\)(?:\\\\)*\\ud[89a-f]/);
  for (const session of sessionsOf(batches)) expect(Session.safeParse(session).error).toBeUndefined();
}

const FIXTURES = join(import.meta.dirname, "fixtures");
const captures = (ending: RegExp) =>
  readdirSync(FIXTURES, { recursive: true, encoding: "utf8" })
    .filter((path) => ending.test(path))
    .sort()
    .map((path) => ({
      kind: /logs\.\w+$/.test(path) ? ("logs" as const) : ("traces" as const),
      bytes: readFileSync(join(FIXTURES, path)),
    }))
    .filter(({ bytes }) => bytes.length < 30_000);

const WORDS = [
  ...[
    "role",
    "content",
    "parts",
    "type",
    "text",
    "name",
    "id",
    "arguments",
    "response",
    "tool_calls",
    "function",
    "messages",
  ],
  ...[
    "message",
    "choices",
    "kwargs",
    "args",
    "input",
    "output",
    "value",
    "data",
    "error",
    "isError",
    "tool_call_id",
    "contents",
  ],
  ...[
    "user",
    "assistant",
    "tool",
    "system",
    "tool_call",
    "tool_call_response",
    "blob",
    "json",
    "documents",
    "resource",
    "tools",
  ],
  ...["__proto__", "constructor", "toString", "pat@example.com", "4111 1111 1111 1111", "\ud83d", "\u0000", "[{", ""],
];
const word = fc.constantFrom(...WORDS);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(word, fc.string({ unit: "binary" }), fc.constantFrom(null, true, 0, -1, 0.5, 1e15, "1e999")),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(word, tie("value"), { maxKeys: 4 }),
    tie("value").map((inner) => JSON.stringify(inner)),
  ),
}));

it("survives damaged bytes", () => {
  const samples = captures(/(traces|logs)\.pb$/);
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat(30_000)), fc.nat(255)), { maxLength: 20 });
  fc.assert(
    fc.property(fc.nat(samples.length - 1), edits, fc.option(fc.nat(2000)), (index, changes, length) => {
      const { kind, bytes } = samples[index]!;
      const damaged = Buffer.from(bytes);
      for (const [at, byte] of changes) damaged[at % damaged.length] = byte;
      expectSound([damaged, kind], [damaged.subarray(length ?? 0), kind]);
    }),
    OPTIONS,
  );
});

it("survives any value at any place of a JSON request", () => {
  const samples = captures(/(traces|logs)\.json$/);
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat(600)), value), { maxLength: 20 });
  fc.assert(
    fc.property(fc.nat(samples.length - 1), edits, (index, changes) => {
      const { kind, bytes } = samples[index]!;
      const replacements = new Map(changes);
      let place = 0;
      expectSound([
        JSON.parse(String(bytes), (key, old) => (key && replacements.has(++place) ? replacements.get(place) : old)),
        kind,
      ]);
    }),
    OPTIONS,
  );
});

it("survives any value under any key of any dialect", () => {
  const dialects = [...LIBRARY_DIALECTS, STANDARD_DIALECT];
  const flattened = fc
    .tuple(
      fc.constantFrom(
        "gen_ai.prompt",
        "llm.input_messages",
        "llm.tools",
        "retrieval.documents",
        "llm.request.functions",
      ),
      fc.nat(2),
      fc.array(word, { maxLength: 3 }),
    )
    .map(([prefix, index, path]) => [prefix, index, ...path].join("."));
  const key = fc.oneof(
    fc.constantFrom(...dialects.flatMap((dialect) => Object.values(dialect.keys).flat())),
    fc.constantFrom(
      ...["input", "output"].flatMap((side) => [
        `gen_ai.${side}.messages`,
        `${side}.value`,
        `mastra.agent_run.${side}`,
      ]),
    ),
    fc.constantFrom(
      "metadata",
      "events",
      "request_data",
      "llm.invocation_parameters",
      "langfuse.observation.usage_details",
      "gcp.vertex.agent.llm_request",
      "gen_ai.evaluation.name",
      "gen_ai.evaluation.score.value",
      "__proto__",
    ),
    flattened,
  );
  const kind = fc.constantFrom(
    ...["chat", "execute_tool", "retrieval", "invoke_agent"].map((name) => ({ "gen_ai.operation.name": name })),
    ...["LLM", "TOOL", "RETRIEVER"].map((name) => ({ "openinference.span.kind": name })),
    { "traceloop.span.kind": "tool" },
    { "langfuse.observation.type": "generation" },
    { "mastra.span.type": "agent_run" },
    { "langsmith.span.kind": "tool" },
    { "logfire.msg": "chat" },
  );
  const attributes = fc.tuple(kind, fc.dictionary(key, value, { maxKeys: 12 })).map(([a, b]) => ({ ...a, ...b }));
  const eventName = fc.constantFrom(
    "exception",
    "gen_ai.choice",
    "gen_ai.tool.message",
    "gen_ai.evaluation.result",
    "gen_ai.client.inference.operation.details",
  );
  const fields = fc.record({
    parent: fc.option(fc.nat(3), { nil: undefined }),
    error: fc.option(word, { nil: undefined }),
    events: fc.array(fc.record({ name: eventName, attributes }), { maxLength: 1 }),
  });
  fc.assert(
    fc.property(
      fc.array(fc.tuple(attributes, fields), { maxLength: 4 }),
      eventName,
      value,
      attributes,
      (spans, name, body, more) => {
        const request = traces(spans.map(([some, others], index) => span(index, some, others)));
        const logged = logs([logRecord(0, name, body, more)]);
        expectSound([request, "traces"], [logged, "logs"]);
        expectSound([toProtobuf(request), "traces"], [toProtobuf(logged), "logs"]);
      },
    ),
    OPTIONS,
  );
});
