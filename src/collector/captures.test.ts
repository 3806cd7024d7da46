import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { testCollector } from "../../test/support/collect.js";
import { compileCondition } from "../detectors/compile.js";
import { Session } from "../schemas/session.js";
import { sessionsOf } from "../sessions/batches.js";

const FIXTURES = join(import.meta.dirname, "fixtures");
const foldersIn = (language: string) =>
  readdirSync(join(FIXTURES, language), { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("_"))
    .map((entry) => `${language}/${entry.name}`);

/** A folder holds one capture for each transport, such as traces.pb with logs.pb, and traces.json with logs.json. */
function capturesIn(folder: string) {
  const files = readdirSync(join(FIXTURES, folder)).filter((name) => /^(traces|logs)/.test(name));
  const endingOf = (name: string) => name.slice(name.indexOf("."));
  return [...new Set(files.map(endingOf))].map((ending) => ({
    ending,
    files: files.filter((name) => endingOf(name) === ending),
  }));
}

function collect(folder: string, files: string[], settings: unknown) {
  const collector = testCollector(settings);
  return files.map((name) => {
    const bytes = readFileSync(join(FIXTURES, folder, name));
    return collector(name.endsWith(".json") ? bytes.toString() : bytes, name.startsWith("logs") ? "logs" : "traces");
  });
}

describe.each([...foldersIn("node"), ...foldersIn("python")])("%s", (folder) => {
  const expected = JSON.parse(readFileSync(join(FIXTURES, folder, "expected.json"), "utf8"));

  it.each(capturesIn(folder))("gives the scenario's facts from $ending", ({ files }) => {
    const batches = collect(folder, files, { redaction: { enabled: false } });
    const [session, ...others] = sessionsOf(batches);
    expect(others).toEqual([]);
    expect(batches.map((batch) => batch.rejected)).toEqual(files.map(() => ({})));
    expect(Session.parse(session)).toEqual(session);
    expect(session).toMatchObject({
      id: expected.session_id,
      userId: expected.user_id,
      service: expected.service_name,
      release: expected.release,
      environment: expected.environment,
      spanCount: expected.span_count,
      inputTokens: expected.input_tokens,
      outputTokens: expected.output_tokens,
      output: expected.final_answer,
      partial: false,
    });
    const { traceIds, messages, modelCalls, toolCalls, costUsd } = session!;
    expect(traceIds).toHaveLength(expected.trace_count);
    // gpt-4o-mini costs $0.15 and $0.60 a million tokens.
    expect(costUsd).toBeCloseTo(0.000108, 9);
    expect(messages.map(({ role, text, turn }) => [role, text, turn])).toEqual([
      ["system", expect.stringContaining("You are a support agent"), 0],
      ["user", expected.user_messages[0], 1],
      ["assistant", "Order W123 was delivered.", 1],
      ["user", expected.user_messages[1], 2],
      ["assistant", expected.final_answer, 2],
    ]);
    const models = { requestModel: expected.request_model ?? "", responseModel: expected.response_model ?? "" };
    expect(modelCalls).toMatchObject(
      Array(expected.model_call_count).fill({ ...models, inputTokens: 100, failed: false }),
    );
    expect(modelCalls.map((call) => call.output)).toEqual(["", "Order W123 was delivered.", "", expected.final_answer]);
    expect(toolCalls).toMatchObject(
      expected.tool_calls.map((call: Record<string, unknown>, index: number) => ({
        name: call.name,
        arguments: call.arguments,
        result: call.result ?? "",
        error: call.error ?? "",
        failed: call.error !== null,
        lastUserText: expected.user_messages[index],
        seq: modelCalls[2 * index]!.seq + 1,
      })),
    );
  });

  it("matches the one rule for a false refund, and holds no email address", () => {
    const batches = collect(folder, capturesIn(folder)[0]!.files, {});
    const rule = 'toolCalls.exists(t, t.name == "issue_refund" && t.failed) && output.contains("issued")';
    expect(compileCondition(rule)(sessionsOf(batches)[0]!)).toBe(true);
    expect(JSON.stringify(batches.map((batch) => [batch, [...batch.messages]]))).not.toContain("pat@example.com");
  });
});

it.each(foldersIn("node"))("%s gives the same records from JSON and protobuf", (folder) => {
  const [json, protobuf] = capturesIn(folder).map(({ files }) => collect(folder, files, {}));
  expect(json).toEqual(protobuf);
});
