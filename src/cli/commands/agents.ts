import { type Command, Option } from "commander";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import type { DispatchFlags } from "../dispatch.js";
import { wholeNumber } from "../flags.js";

export function agentCommands(program: Command): void {
  serverCommand(program, "dispatch <id>", "Hand a signal's brief to your coding agent")
    .option("--to <channel>", "a dispatch channel of the server (default: the signal's, or else the only one)")
    .addOption(
      new Option("--command <command>", "run this here instead, with the brief on its standard input").conflicts([
        "to",
        "json",
      ]),
    )
    .addOption(new Option("--dry-run", "print the brief, and send it nowhere").conflicts(["to", "command"]))
    .option("--since <when>", "the start of the figures: an age, a date or a time (default: 30d)")
    .option("--samples <count>", "how many conversations to include (default: 3)", wholeNumber)
    .option("--replay-command <command>", "what `signals replay` runs, for the brief to quote")
    .action(async (id: string, flags: DispatchFlags) => (await import("../dispatch.js")).dispatch(id, flags));

  const mcp = serverCommand(program, "mcp", "Serve signals and their evidence to a coding agent, over MCP")
    .option("--allow-write", "also offer the tools that change things")
    .action(async (flags: ServerFlags & { allowWrite?: boolean }) => {
      const { serveMcp } = await import("../../server/mcp/server.js");
      await serveMcp(await connect(flags, "MCP"), { mayWrite: flags.allowWrite === true });
    });
  mcp.options.find((option) => option.long === "--json")?.hideHelp();
}
