import type { Command } from "commander";

export function measureCommands(_program: Command): void {}
