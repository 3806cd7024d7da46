import type { Command } from "commander";
import type { DemoFlags } from "../demo.js";
import { portFlag } from "./serve.js";

export function startCommands(program: Command): void {
  program
    .command("init [folder]")
    .description("Write settings and starter signals, and show how to instrument an agent")
    .action(async (folder = ".") => (await import("../init.js")).init(folder));

  program
    .command("demo")
    .description("Show two weeks of a made-up agent's traffic, and keep serving it")
    .option("--port <port>", "default: 4318, or a free one if that is taken", portFlag)
    .option("--exit", "print the result and stop")
    .action(async (flags: DemoFlags) => (await import("../demo.js")).demo(flags));
}
