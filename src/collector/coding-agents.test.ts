import { expect, it } from "vitest";
import { testCollector } from "../../test/support/collect.js";
import { logRecord, logs, toProtobuf } from "../../test/support/otlp.js";
import { sessionsOf } from "../sessions/batches.js";

const collect = testCollector();
const requestOf = (common: object, events: [string, object][]) =>
  logs(
    events.map(([name, attributes], index) =>
      logRecord(
        100 * (index + 1),
        "",
        name,
        { "event.name": name, ...common, ...attributes },
        { traceId: "", spanId: "" },
      ),
    ),
  );
const response = JSON.stringify(
  ["It ", "fails."].map((text) => ({ candidates: [{ content: { parts: [{ text }] } }] })),
);

it.each([
  [
    "Claude Code",
    "It fails.",
    requestOf({ "session.id": "s", "user.account_uuid": "u", model: "claude-sonnet-4-5" }, [
      ["user_prompt", { prompt: "Run the tests", prompt_length: "13" }],
      ["api_error", { error: "Overloaded", status_code: "529" }],
      ["api_request", { input_tokens: "10", cache_read_tokens: "90", output_tokens: "20", duration_ms: "500" }],
      ["tool_decision", { tool_name: "Bash" }],
      [
        "tool_result",
        { tool_name: "Bash", success: "false", error: "exit 1", tool_parameters: '{"command":"npm test"}' },
      ],
      ["assistant_response", { response: "It fails." }],
      ["assistant_response", { response: "Test run", query_source: "generate_session_title" }],
      ["user_prompt", { prompt: "<REDACTED>", prompt_length: 7 }],
    ]),
  ],
  [
    "Codex",
    "",
    requestOf({ "conversation.id": "s", "user.account_id": "u", model: "gpt-5" }, [
      ["codex.user_prompt", { prompt: "Run the tests" }],
      ["codex.api_request", { "http.response.status_code": 529, "error.message": "Overloaded" }],
      ["codex.api_request", { "http.response.status_code": 200 }],
      ["codex.sse_event", { "event.kind": "response.completed" }],
      ["codex.sse_event", { "event.kind": "response.completed", input_token_count: "100", output_token_count: "20" }],
      [
        "codex.tool_result",
        { tool_name: "Bash", success: "false", output: "exit 1", arguments: '{"command":"npm test"}' },
      ],
      ["codex.user_prompt", { prompt: "[REDACTED]", prompt_length: "7" }],
    ]),
  ],
  [
    "Gemini CLI",
    "It fails.",
    requestOf({ "session.id": "s", "installation.id": "u", model: "gemini-2.5-pro", prompt_id: "p" }, [
      ["gemini_cli.user_prompt", { prompt: "Run the tests" }],
      ["gemini_cli.api_request", {}],
      ["gemini_cli.api_error", { error: "Overloaded" }],
      [
        "gemini_cli.tool_call",
        { function_name: "Bash", success: false, error: "exit 1", function_args: '{"command":"npm test"}' },
      ],
      [
        "gemini_cli.api_response",
        { input_token_count: 100, output_token_count: 15, thoughts_token_count: 5, response_text: response },
      ],
      ["gemini_cli.user_prompt", { prompt_length: 7 }],
    ]),
  ],
])("the events of %s are one session, however often they come", (_, output, request) => {
  const sessions = sessionsOf([collect(request, "logs"), collect(toProtobuf(request), "logs")]);
  expect(sessions).toMatchObject([
    {
      id: "s",
      userId: "u",
      output,
      partial: true,
      inputTokens: 100,
      outputTokens: 20,
      modelCalls: [
        { failed: true, error: "Overloaded", turn: 1 },
        { failed: false, turn: 1 },
      ],
      toolCalls: [{ name: "Bash", failed: true, error: "exit 1", arguments: { command: "npm test" }, turn: 1 }],
    },
  ]);
  const asked = sessions[0]?.messages.filter(({ role }) => role === "user").map(({ text }) => text);
  expect(asked).toEqual(["Run the tests", "[a prompt of 7 characters]"]);
  expect(JSON.stringify(sessions[0]?.attributes)).not.toMatch(/tests|exit/);
});
