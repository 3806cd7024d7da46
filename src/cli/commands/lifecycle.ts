import type { Command } from "commander";

export function lifecycleCommands(_program: Command): void {}
