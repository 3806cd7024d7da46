import { spawn } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { AS_GROUP, endOnExit, signalGroup } from "../../runtime/process-group.js";
import { parseExactJson } from "../../text/exact-json.js";
import { AgentFailure } from "./failures.js";

const MAX_OUTPUT_MB = 16;
const KEPT_ERROR_CHARS = 8000;
const DRAIN_MS = 2000;

/** Python ends with its error, and Node follows it with a stack. */
function causeIn(stderr: string): string | undefined {
  const lines = stripVTControlCharacters(stderr)
    .split(/\r?\n/)
    .filter((line) => line.trim());
  return lines.findLast((line) => /^[\w.]*(?:Error|Exception)\b/.test(line)) ?? lines.at(-1);
}

export interface ShellOptions {
  /** Sent as one line of JSON on standard input. */
  input: unknown;
  env?: Record<string, string>;
  signal: AbortSignal;
}

/** Gives the command's standard output. Throws `AgentFailure` unless it exits with 0. */
export async function runShell(command: string, { input, env, signal }: ShellOptions): Promise<string> {
  signal.throwIfAborted();
  const child = spawn(command, { shell: true, ...AS_GROUP, env: { ...process.env, ...env } });
  endOnExit(child);
  const abort = (): void => signalGroup(child, "SIGKILL");
  signal.addEventListener("abort", abort);
  let stdout = "";
  let stderr = "";
  const isFlooded = (): boolean => stdout.length > MAX_OUTPUT_MB * 1e6;
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    if (isFlooded()) abort();
    else stdout += text;
  });
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-KEPT_ERROR_CHARS);
  });
  // A command may end without reading its input.
  child.stdin.on("error", () => {}).end(`${JSON.stringify(input)}\n`);
  child.on("exit", () => {
    signal.removeEventListener("abort", abort);
    abort();
    // A daemon that left the group can hold the pipes open for ever.
    setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), DRAIN_MS).unref();
  });
  const [code, killedBy] = await once(child, "close");
  signal.throwIfAborted();
  if (isFlooded()) throw new AgentFailure("BadAnswer", `The command printed over the limit of ${MAX_OUTPUT_MB} MB.`);
  if (code === 0) return stdout;
  const ending = killedBy ? `The command was ended by ${killedBy}.` : `The command ended with exit code ${code}.`;
  throw new AgentFailure("AgentCrash", causeIn(stderr) ?? ending, `${ending}\n${stderr}`.trim());
}

/** The JSON object that the output ends with. Log lines may come before it. */
export function lastJson(stdout: string): unknown {
  const text = stdout.trim();
  try {
    return parseExactJson(text.slice(text.lastIndexOf("\n{") + 1));
  } catch {
    return undefined;
  }
}
