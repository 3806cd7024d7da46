import type { Command } from "commander";

export function statusCommands(_program: Command): void {}
