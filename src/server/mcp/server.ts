import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { UNTRUSTED_NOTICE } from "../../alerts/dispatch/untrusted.js";
import type { Client } from "../../client/client.js";
import { VERSION } from "../../runtime/package.js";
import { toolsFor } from "./tools.js";

function instructions(mayWrite: boolean): string {
  return [
    "Signals tracks each recurring failure of an LLM agent as a signal, with its rate among production sessions.",
    "Start with list_signals. To fix one, get_brief gives its figures, sample conversations and the proof of a fix.",
    mayWrite ? "" : "This server is read-only. Started with --allow-write, it can also promote cases and resolve.",
    UNTRUSTED_NOTICE,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Serves MCP on standard input and output, as a client of the API, until the input ends. */
export async function serveMcp(api: Client, { mayWrite }: { mayWrite: boolean }): Promise<void> {
  const server = new McpServer({ name: "signals", version: VERSION }, { instructions: instructions(mayWrite) });
  for (const { name, description, input, writes, run } of toolsFor(mayWrite)) {
    const annotations = { readOnlyHint: !writes, destructiveHint: false, openWorldHint: false };
    // A model that misspells an argument should hear of it, and not get the default's answer.
    server.registerTool(name, { description, inputSchema: input.strict(), annotations }, async (given) => ({
      content: [{ type: "text", text: await run(api, given) }],
    }));
  }
  server.registerPrompt(
    "fix_signal",
    { description: "Find and fix the cause of a signal", argsSchema: { id: z.string().describe("The signal's id") } },
    async ({ id }) => ({
      messages: [{ role: "user", content: { type: "text", text: (await api.getBrief({ id })).text } }],
    }),
  );
  await server.connect(new StdioServerTransport());
}
