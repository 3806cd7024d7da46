import type { Command } from "commander";

export function discoveryCommands(_program: Command): void {}
