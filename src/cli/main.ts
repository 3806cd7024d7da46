#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { VERSION } from "../runtime/package.js";
import { messageOf } from "../schemas/errors.js";
import { printError } from "./output.js";

const BAD_USAGE = 2;

const program = new Command("signals")
  .description("Track each recurring failure of an LLM agent as an issue with an honest rate.")
  .version(VERSION)
  .exitOverride();
// Loading the other commands would add a quarter to the start of `queue gate`, which CI runs on every commit.
const groups =
  process.argv[2] === "queue"
    ? { "Commands:": [(await import("./commands/regression.js")).regressionCommands] }
    : (await import("./groups.js")).GROUPS;
for (const [heading, registrations] of Object.entries(groups)) {
  program.commandsGroup(heading);
  for (const register of registrations) register(program);
}

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode && BAD_USAGE;
  } else {
    const isExplained = error instanceof Error && /^(Input|NotFound|Unavailable|Api)Error$/.test(error.name);
    printError(isExplained || !(error instanceof Error) ? messageOf(error) : (error.stack ?? error.message));
    process.exitCode = BAD_USAGE;
  }
}
