import type { Command } from "commander";

export function startCommands(program: Command): void {
  program
    .command("init [folder]")
    .description("Write settings and starter signals, and show how to instrument an agent")
    .action(async (folder = ".") => (await import("../init.js")).init(folder));
}
