import type { Command } from "commander";

export function detectorCommands(_program: Command): void {}
