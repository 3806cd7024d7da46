import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Brief } from "../schemas/api/dispatch.js";
import { connect, type ServerFlags } from "./connection.js";
import { print, printError, printReply, whileShowing } from "./output.js";

export interface DispatchFlags extends ServerFlags {
  to?: string;
  command?: string;
  dryRun?: boolean;
  since?: string;
  samples?: number;
  replayCommand?: string;
}

/** The shell sees only what the user typed. The agent shares the terminal, so Ctrl-C reaches it too. */
async function runHere(command: string, brief: Brief, url: string): Promise<void> {
  const env = { ...process.env, SIGNALS_URL: url, SIGNALS_SIGNAL_ID: brief.signal.id, SIGNALS_BRIEF_ID: brief.id };
  const child = spawn(command, { shell: true, env, stdio: ["pipe", "inherit", "inherit"] });
  // A command may end without reading its input, and its exit code then says how it went.
  child.stdin.on("error", () => {}).end(brief.text);
  const [code, signal] = await once(child, "exit");
  if (code === 0) return;
  printError(`The command ${signal ? `was ended by ${signal}` : `exited with ${code}`}.`);
  process.exitCode = 1;
}

export async function dispatch(id: string, flags: DispatchFlags): Promise<void> {
  const { since, samples, replayCommand, command } = flags;
  const api = await connect(flags);
  const input = { id, since, samples, replayCommand };
  if (command !== undefined) return runHere(command, await api.getBrief(input), flags.url);
  if (flags.dryRun) return printReply(flags, await api.getBrief(input), ({ text }) => print(text.trimEnd()));
  const reply = await whileShowing("Dispatching", api.dispatchSignal({ ...input, channel: flags.to }));
  printReply(flags, reply, ({ outcome }) => print(outcome));
}
