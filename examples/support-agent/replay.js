// The entry point for `signals replay --command "node replay.js"`. The case comes on standard input, the tools answer
// from its recordings, and the spans that the agent exports anyway tell replay what it did.
import { json } from "node:stream/consumers";
import { startAgent } from "./start.js";

async function callTool(name, input) {
  const body = JSON.stringify({ name, arguments: input });
  const { result, error } = await (await fetch(process.env.SIGNALS_TOOLS_URL, { method: "POST", body })).json();
  if (error) throw new Error(error);
  return result;
}

function toMessages({ role, content, toolCalls = [] }, place) {
  const calls = toolCalls.map((call, index) => ({ ...call, id: `earlier_${place}_${index}` }));
  const asked = calls.map(({ id, name, arguments: input }) => ({ type: "tool_call", id, name, arguments: input }));
  const answers = calls.map(({ id, result, error }) => ({
    role: "tool",
    parts: [{ type: "tool_call_response", id, response: error ? { error } : result }],
  }));
  return [{ role, parts: [...(content ? [{ type: "text", content }] : []), ...asked] }, ...answers];
}

const { id, input } = await json(process.stdin);
// The system message is the prompt that production had. The current prompt is what is under test.
const messages = input.messages.filter(({ role }) => role !== "system").flatMap(toMessages);
const agent = startAgent(callTool);
await agent.reply({ id, userId: input.context?.userId ?? "guest", messages });
await agent.stop();
