import type { Command } from "commander";
import {
  DISPOSITIONS_FILE,
  EVIDENCE_FOLDER,
  QUARANTINE_FILE,
  QUEUE_FILE,
  REPLAY_REPORT,
} from "../../regression/paths.js";
import { serverCommand } from "../connection.js";
import { wholeNumber, withSelection } from "../flags.js";

const withReviewFiles = (command: Command): Command =>
  command
    .option("--dispositions <file>", "the reviewed groups", DISPOSITIONS_FILE)
    .option("--quarantine <file>", "the flaky cases that are set aside", QUARANTINE_FILE)
    .option("--json", "print the result as JSON");

const withQueue = (command: Command): Command =>
  withReviewFiles(command.option("--queue <file>", "the queue", QUEUE_FILE));

const withReviewer = (command: Command): Command =>
  command
    .option("--reason <text>", "why (required)")
    .option("--reviewer <name>", "who decides (default: the git user)");

function queueCommands(queue: Command): void {
  const build = withReviewFiles(
    queue
      .command("build")
      .description("Group the failures of test runs into queue.html, queue.json and queue.md")
      .option(
        "--report <file...>",
        `one for each run: Vitest, Jest, JUnit, promptfoo or replay; or a folder of JUnit files (default: ${REPLAY_REPORT})`,
      )
      .option(
        "--exit-code <code...>",
        "the runner's exit code: one for all reports, or one for each",
        (code, codes: number[] = []) => [...codes, wholeNumber(code)],
      )
      .option("--previous <file>", "the queue.json to compare with")
      .option("--out <dir>", "where to write", ".")
      .option("--evidence <dir>", "where tests wrote their evidence", EVIDENCE_FOLDER)
      .option("--root <dir>", "the folder that test files are named from", ".")
      .option("--config <file>", "the redactor's settings (default: signals.yaml)"),
  ).action(async (flags) => (await import("../queue-build.js")).build(flags));
  // An unset variable in a CI script is a usage error, and the gate must not then read the last build's queue.
  build.exitOverride((error) => {
    if (error.exitCode) void import("../queue-build.js").then(({ abandon }) => abandon());
    throw error;
  });

  withQueue(queue.command("gate").description("Exit with 1 if anything in the queue blocks a merge")).action(
    async (flags) => (await import("../queue-gate.js")).runGate(flags),
  );

  withQueue(
    withReviewer(
      queue
        .command("dispose")
        .description("Record what a group of failures is")
        .argument("<signature>", "the group's signature, or its start")
        .argument("<disposition>", "real-regression, bad-test or acceptable-variation"),
    )
      .option("--until <date>", "let a real regression fail through this day")
      .option("--case <case...>", "only these cases of the group"),
  ).action(async (signature, kind, flags) => (await import("../queue-review.js")).dispose(signature, kind, flags));

  withQueue(
    withReviewer(queue.command("quarantine [case...]").description("Set flaky cases aside, by id or name"))
      .option("--flaky", "every flaky case whose pass rate has not fallen significantly")
      .option("--remove", "take the cases out of quarantine"),
  ).action(async (cases, flags) => (await import("../queue-review.js")).quarantine(cases, flags));

  withQueue(
    queue
      .command("review")
      .description("Serve the queue's page on this machine, to dispose of groups and quarantine cases there")
      .option("--port <port>", "the port on 127.0.0.1 (default: any free one)", wholeNumber)
      .option("--reviewer <name>", "who decides (default: the git user)"),
  ).action(async (flags) => (await import("../queue-review.js")).review({ port: 0, ...flags }));
}

export function regressionCommands(program: Command): void {
  withSelection(serverCommand(program, "promote <id>", "Turn a signal's matched sessions into regression cases"))
    .option("--limit <n>", "how many varied sessions to choose (default: 10)", wholeNumber)
    .option("--session <id...>", "these sessions, and no others")
    .option("--examples", "the signal's examples")
    .option("--labelled", "labelled sessions; one labelled no-match becomes a boundary case")
    .option("--pull", "add nothing, and only merge the server's dataset into the file")
    .option("--out <file>", "the dataset file (default: datasets/<id>.jsonl)")
    .action(async (id, flags) => (await import("../promote.js")).promote(id, flags));

  program
    .command("replay <dataset...>")
    .description("Run cases against your current agent, and score them with their signal's detector")
    .requiredOption("--command <command>", "starts the agent; it gets one case as JSON on standard input")
    .option("--case <case...>", "only these cases, by id or name", (one, all: string[] = []) => [...all, one])
    .option("--runs <n>", "how many times each case runs", wholeNumber, 1)
    .option("--concurrency <n>", "how many runs go at once", wholeNumber, 4)
    .option("--timeout <duration>", "for each run", "60s")
    .option("--stub <command>", "answers tool calls that were not recorded")
    .option("--signals <path...>", "signal files or folders (default: signals/)")
    .option("--config <file>", "the judge's and the redactor's settings (default: signals.yaml)")
    .option("--report <file>", "where to write the report", REPLAY_REPORT)
    .option("--evidence <dir>", "where to write the evidence", EVIDENCE_FOLDER)
    .option("--json", "print the report")
    .action(async (datasets, flags) => (await import("../replay.js")).runReplay(datasets, flags));

  program
    .command("engine", { hidden: true })
    .description("Score replays for the Python package, over standard input and output")
    .action(async () => {
      const { createInterface } = await import("node:readline");
      const { serveEngine } = await import("../../regression/replay/engine.js");
      await serveEngine(createInterface(process.stdin), (line) => process.stdout.write(`${line}\n`));
      // A run that was left midway still has its timer.
      process.exit();
    });

  queueCommands(program.command("queue").description("Group failed tests for review, and gate CI on the result"));
}
