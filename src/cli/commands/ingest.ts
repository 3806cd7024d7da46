import type { Command } from "commander";

export function ingestCommands(_program: Command): void {}
