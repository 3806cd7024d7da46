// One conversation. Each argument is a message from the customer; with none, each line of standard input is.
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { textMessage } from "./agent.js";
import { callShop } from "./shop.js";
import { startAgent } from "./start.js";

const agent = startAgent(callShop);
const conversation = { id: randomUUID(), userId: process.env.AGENT_USER ?? "guest", messages: [] };
const given = process.argv.slice(2);

for await (const line of given.length > 0 ? given : createInterface({ input: process.stdin })) {
  conversation.messages.push(textMessage("user", line));
  console.log(await agent.reply(conversation));
}

try {
  await agent.stop();
  console.error(`Sent as session ${conversation.id}`);
} catch (error) {
  console.error(`The spans were not sent (${error.code ?? error.message}). Is \`signals serve\` running?`);
  process.exitCode = 1;
}
