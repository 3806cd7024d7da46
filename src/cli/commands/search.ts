import { type Command, Option } from "commander";
import { serverCommand } from "../connection.js";
import { wholeNumber, withTraffic } from "../flags.js";
import type { SessionsFlags } from "../sessions.js";

export function searchCommands(program: Command): void {
  const format = new Option("--format <format>", "how to print them")
    .choices(["table", "jsonl", "csv"])
    .default("table");
  withTraffic(serverCommand(program, "sessions", "Find sessions, newest first"))
    .option("--user <id>", "this user's, by the id that the agent sent")
    .option("--text <words>", "with this phrase, in any letter case")
    .option("--id <id>", "with this session id, key or trace id")
    .option("--since <when>", "an age, a date or a time (default: all that is stored)")
    .option("--until <when>", "the end of the window (default: now)")
    .option("--release <release>", "of this release")
    .option("--model <model>", "that called this model")
    .option("--tool <tool>", "that called this tool")
    .option("--score <score>", "with this score, such as helpful or 'helpful<0.5'")
    .option("--signal <id>", "that this signal matches")
    .option("--verdict <verdict>", "with --signal: no_match, error, pending, not_sampled or out_of_scope instead")
    .option("--where <cel>", "that meet this CEL condition; Ctrl-C stops the search")
    .option("--limit <count>", "how many to find", wholeNumber, 50)
    .addOption(new Option("--all", "find every one").conflicts("limit"))
    .option("--cursor <cursor>", "go on from an earlier search")
    .addOption(format)
    .action(async (flags: SessionsFlags) => (await import("../sessions.js")).sessions(flags));
}
