import type { Command } from "commander";

export function changeCommands(_program: Command): void {}
