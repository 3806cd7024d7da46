/** Google's Agent Development Kit. */
import { listOf, objectOf } from "../json.js";
import { fieldsOf } from "../otlp/raw.js";
import type { Dialect } from "./dialect.js";

const PREFIX = "gcp.vertex.agent.";

export const googleAdk: Dialect = {
  name: "google-adk",
  marks: /^gcp\.vertex\.agent\./,
  keys: {
    sessionId: [`${PREFIX}session_id`],
    toolArguments: [`${PREFIX}tool_call_args`],
    toolResult: [`${PREFIX}tool_response`],
  },
  content: /^gcp\.vertex\.agent\.(?:llm_request|llm_response|data)$/,
  read({ attributes }, facts) {
    // Parallel calls get one span each, and then this one for all of them.
    if (facts.toolName === "(merged tools)") facts.kind = "other";
    const request = fieldsOf(attributes.get(`${PREFIX}llm_request`));
    const response = fieldsOf(attributes.get(`${PREFIX}llm_response`));
    const config = objectOf(request.config);
    if (!request.contents) return;
    facts.system ??= config.system_instruction;
    facts.inputMessages ??= request.contents;
    facts.outputMessages ??= response.content;
    facts.responseModel ??= response.model_version;
    facts.toolDefinitions ??= listOf(config.tools).flatMap((tool) => listOf(objectOf(tool).function_declarations));
  },
};
