/** Runs the built command, as users do. `npm test` builds it first. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

interface Options {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
}

export function launch(args: string[], { cwd, env, input }: Options) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.end(input);
  return { child, output, ended: once(child, "close").then(([code]) => ({ code: code as number | null, ...output })) };
}

export const runCli = (args: string[], options: Options = {}) => launch(args, options).ended;

/** `signals serve` as its own process, on a free port unless `args` names one. */
export async function spawnServer(args: string[], options: Options = {}) {
  const { child, output, ended } = launch(["serve", "--port", "0", ...args], options);
  const url = await new Promise<string>((resolve, reject) => {
    child.stdout.on("data", () => {
      const found = /listening at (http:\S+?:\d+)/.exec(output.stdout)?.[1];
      if (found) resolve(found);
    });
    ended.then(({ stderr }) => reject(new Error(`The server did not start: ${stderr}`)));
  });
  return {
    url,
    child,
    output,
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return ended;
    },
  };
}
