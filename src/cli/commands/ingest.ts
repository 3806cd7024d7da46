import { type Command, Option } from "commander";
import { FORMAT_NAMES } from "../../import/formats/format.js";
import { type ServerFlags, serverCommand } from "../connection.js";
import type { ScanFlags } from "../scan.js";
import { portFlag } from "./serve.js";

function withFiles(command: Command): Command {
  const format = new Option("--format <format>", "what the files hold (default: told by their content)").choices(
    FORMAT_NAMES,
  );
  const checked = format.parseArg;
  return command
    .argument(
      "<file...>",
      "chat transcripts, exports of Langfuse, LangSmith or Phoenix, or OTLP; folders; - for standard input",
    )
    .addOption(format.argParser((text, previous) => checked?.(text.toLowerCase(), previous)))
    .option("--messages <field>", "the field of a transcript that holds its messages; any field may be a dotted path")
    .option("--id <fields>", "the field with its id, or several with commas")
    .option("--user <field>", "the field with its user")
    .option("--time <field>", "the field with its time")
    .option("--release <field>", "the field with its release")
    .option("--scores <fields>", "the fields with its scores, with commas; NAME=FIELD renames one")
    .option("--at <when>", "the time of a transcript that has none (default: now)")
    .option("--service <name>", "the service of rows that name none")
    .option("--environment <name>", "the environment of rows that name none");
}

export function ingestCommands(program: Command): void {
  withFiles(
    program.command("scan").description("Find failures in saved conversations, with no server, settings or key"),
  )
    .option("--signals <path...>", "your own signal files or folders, in addition to the built-in rules")
    .option("--open", "keep the web interface up until Ctrl-C")
    .option("--port <port>", "for --open (default: any free one)", portFlag)
    .option("--json", "print the findings as JSON")
    .action(async (paths: string[], flags: ScanFlags) => (await import("../scan.js")).scan(paths, flags));

  withFiles(serverCommand(program, "import", "Send saved conversations, traces and logs to the server")).action(
    async (paths: string[], flags: ServerFlags) => (await import("../import.js")).importFiles(paths, flags),
  );
}
