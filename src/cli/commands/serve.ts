import { type Command, InvalidArgumentError } from "commander";
import { counted } from "../../text/figures.js";
import { connectPatiently, type ServerFlags, serverCommand } from "../connection.js";
import type { DoctorFlags } from "../doctor.js";
import { wholeNumber } from "../flags.js";
import { print, printReply, whileShowing } from "../output.js";
import type { ServeFlags } from "../serve.js";

export function portFlag(text: string): number {
  if (wholeNumber(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is at most 65535.");
}

export function serveCommands(program: Command): void {
  program
    .command("serve")
    .description("Run the collector, the workers, the API and the web interface")
    .option("--port <port>", "OTLP/HTTP, the API and the web interface", portFlag, 4318)
    .option("--grpc-port <port>", "OTLP/gRPC (default: 4317, or none if --port is changed)", portFlag)
    .option("--no-grpc", "do not listen for OTLP/gRPC")
    .option("--host <address>", "anything beyond loopback needs tokens", "127.0.0.1")
    .option("--data <folder>", "where embedded mode keeps its data", ".signals")
    .option("--config <file>", "settings (default: signals.yaml, if there is one)")
    .option("--signals <folder>", "applied at start in embedded mode (default: signals, if there is one)")
    .option("--role <role...>", "in a cluster: collector, detector, alerts or api (default: all)")
    .action(async (flags: ServeFlags) => (await import("../serve.js")).serve(flags));

  program
    .command("doctor")
    .description("Check the settings, servers, rights, clocks, disk, channels and judge before they take traffic")
    .option("--config <file>", "settings (default: signals.yaml, if there is one)")
    .option("--role <role...>", "check only what these roles need (default: all)")
    .option("--host <address>", "the address that serve will be given", "127.0.0.1")
    .option("--data <folder>", "where embedded mode keeps its data", ".signals")
    .option("--signals <folder>", "whose judges to ask (default: signals, if there is one)")
    .option("--json", "print the checks as JSON")
    .action(async (flags: DoctorFlags) => (await import("../doctor.js")).doctor(flags));

  serverCommand(program, "flush", "Evaluate every accepted session now, and run one alert pass").action(
    async (flags: ServerFlags) => {
      const reply = await whileShowing("Evaluating", (await connectPatiently(flags)).flush());
      printReply(flags, reply, ({ evaluated }) => print(`Evaluated ${counted(evaluated, "waiting session")}.`));
    },
  );
}
