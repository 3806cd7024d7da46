import { textOf } from "./agent.js";

const TIMEOUT_MS = 60_000;

function toOpenAi(message) {
  const [first] = message.parts;
  if (message.role === "tool") return { role: "tool", tool_call_id: first.id, content: JSON.stringify(first.response) };
  const calls = message.parts
    .filter((part) => part.type === "tool_call")
    .map(({ id, name, arguments: input }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
  return { role: message.role, content: textOf(message), ...(calls.length > 0 && { tool_calls: calls }) };
}

function fromOpenAi({ content, tool_calls: calls }) {
  const parts = (calls ?? []).map(({ id, function: { name, arguments: input } }) => ({
    type: "tool_call",
    id,
    name,
    arguments: JSON.parse(input),
  }));
  return { role: "assistant", parts: content ? [{ type: "text", content }, ...parts] : parts };
}

/** Any server with OpenAI's chat completions API. */
export function openAiModel({ name, baseUrl = "https://api.openai.com/v1", apiKey }) {
  return {
    provider: "openai",
    name,
    async complete({ prompt, messages, tools, maxTokens }) {
      const response = await fetch(`${baseUrl.replace(/\/$/, "")}/chat/completions`, {
        method: "POST",
        headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body: JSON.stringify({
          model: name,
          max_completion_tokens: maxTokens,
          messages: [{ role: "system", content: prompt }, ...messages.map(toOpenAi)],
          tools: tools.map(({ type, ...definition }) => ({ type, function: definition })),
        }),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (!response.ok) throw new Error(`The model answered ${response.status}: ${await response.text()}`);
      const { choices, usage } = await response.json();
      return {
        message: fromOpenAi(choices[0].message),
        finishReason: choices[0].finish_reason,
        inputTokens: usage?.prompt_tokens,
        outputTokens: usage?.completion_tokens,
      };
    },
  };
}
