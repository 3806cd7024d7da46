import { TOOL_DEFINITIONS } from "./shop.js";

const MAX_STEPS = 8;
const MAX_OUTPUT_TOKENS = 160;
const STATUS_ERROR = 2;
const APOLOGY = "Sorry, something went wrong on our side. Please try again in a moment.";

export const textMessage = (role, content) => ({ role, parts: [{ type: "text", content }] });
export const textOf = (message) => message.parts.map((part) => (part.type === "text" ? part.content : "")).join("");

/**
 * A tool-calling loop that reports each step in OpenTelemetry's GenAI conventions. Messages are kept in the
 * conventions' own shape, `{ role, parts }`, so they go into span attributes as they are.
 */
export function createAgent({ tracer, model, release, callTool }) {
  function inSpan(operation, target, attributes, work) {
    const options = { attributes: { "gen_ai.operation.name": operation, ...attributes } };
    return tracer.startActiveSpan(`${operation} ${target}`, options, async (span) => {
      try {
        return await work(span);
      } catch (error) {
        span.setAttributes({ "error.type": error.name });
        span.setStatus({ code: STATUS_ERROR, message: error.message });
        throw error;
      } finally {
        span.end();
      }
    });
  }

  function askModel(messages) {
    const attributes = {
      "gen_ai.provider.name": model.provider,
      "gen_ai.request.model": model.name,
      "gen_ai.prompt.name": "support",
      "gen_ai.prompt.version": release.promptVersion,
      "gen_ai.system_instructions": JSON.stringify([{ type: "text", content: release.prompt }]),
      "gen_ai.tool.definitions": JSON.stringify(TOOL_DEFINITIONS),
      "gen_ai.input.messages": JSON.stringify(messages),
    };
    return inSpan("chat", model.name, attributes, async (span) => {
      const request = { prompt: release.prompt, messages, tools: TOOL_DEFINITIONS, maxTokens: MAX_OUTPUT_TOKENS };
      const answer = await model.complete(request);
      span.setAttributes({
        "gen_ai.output.messages": JSON.stringify([answer.message]),
        "gen_ai.response.finish_reasons": [answer.finishReason],
        "gen_ai.usage.input_tokens": answer.inputTokens,
        "gen_ai.usage.output_tokens": answer.outputTokens,
      });
      return answer.message;
    });
  }

  async function runTool(call) {
    const attributes = {
      "gen_ai.tool.name": call.name,
      "gen_ai.tool.call.id": call.id,
      "gen_ai.tool.call.arguments": JSON.stringify(call.arguments),
    };
    const response = await inSpan("execute_tool", call.name, attributes, async (span) => {
      const result = await callTool(call.name, call.arguments);
      span.setAttributes({ "gen_ai.tool.call.result": JSON.stringify(result) });
      return result;
    }).catch((error) => ({ error: error.message }));
    return { role: "tool", parts: [{ type: "tool_call_response", id: call.id, response }] };
  }

  async function takeTurn(messages) {
    for (let step = 0; step < MAX_STEPS; step++) {
      const message = await askModel(messages);
      messages.push(message);
      const calls = message.parts.filter((part) => part.type === "tool_call");
      if (calls.length === 0) return textOf(message);
      for (const call of calls) messages.push(await runTool(call));
    }
    throw new Error(`No answer after ${MAX_STEPS} steps`);
  }

  return {
    /** Answers the last message of a conversation, and adds its own steps to `messages`. One trace per turn. */
    reply({ id, userId, messages }) {
      const attributes = { "gen_ai.agent.name": "support", "gen_ai.conversation.id": id, "user.id": userId };
      return inSpan("invoke_agent", "support", attributes, () => takeTurn(messages)).catch(() => APOLOGY);
    },
  };
}
