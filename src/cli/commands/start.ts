import type { Command } from "commander";

export function startCommands(_program: Command): void {}
