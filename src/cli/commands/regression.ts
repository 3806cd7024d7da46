import type { Command } from "commander";

export function regressionCommands(_program: Command): void {}
