import type { Command } from "commander";
import { type ServerFlags, serverCommand } from "../connection.js";

export function ingestCommands(program: Command): void {
  serverCommand(program, "import", "Send saved OTLP traces and logs to the server")
    .argument("<file...>", "OTLP requests as protobuf, JSON or JSON lines; .gz files, folders, or - for standard input")
    .action(async (paths: string[], flags: ServerFlags) => (await import("../import.js")).importFiles(paths, flags));
}
