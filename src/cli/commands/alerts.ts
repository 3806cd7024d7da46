import type { Command } from "commander";

export function alertCommands(_program: Command): void {}
