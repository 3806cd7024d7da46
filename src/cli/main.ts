#!/usr/bin/env node
/** Every command's file is loaded here, so each imports what is heavy only inside its action. */
import { Command, CommanderError } from "commander";
import { VERSION } from "../config/package.js";
import { messageOf } from "../schemas/errors.js";
import { agentCommands } from "./commands/agents.js";
import { alertCommands } from "./commands/alerts.js";
import { changeCommands } from "./commands/changes.js";
import { clusterCommands } from "./commands/cluster.js";
import { detectorCommands } from "./commands/detectors.js";
import { discoveryCommands } from "./commands/discovery.js";
import { ingestCommands } from "./commands/ingest.js";
import { lifecycleCommands } from "./commands/lifecycle.js";
import { measureCommands } from "./commands/measures.js";
import { regressionCommands } from "./commands/regression.js";
import { serveCommands } from "./commands/serve.js";
import { startCommands } from "./commands/start.js";
import { statusCommands } from "./commands/status.js";
import { printError } from "./output.js";

const GROUPS: Record<string, ((program: Command) => void)[]> = {
  "Run:": [startCommands, serveCommands, ingestCommands, statusCommands, clusterCommands],
  "Define signals:": [changeCommands, detectorCommands, discoveryCommands],
  "Measure:": [measureCommands],
  "Act:": [lifecycleCommands, alertCommands, agentCommands],
  "Test for regressions:": [regressionCommands],
};

const BAD_USAGE = 2;

const program = new Command("signals")
  .description("Track each recurring failure of an LLM agent as an issue with an honest rate.")
  .version(VERSION)
  .exitOverride();
for (const [heading, registrations] of Object.entries(GROUPS)) {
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
