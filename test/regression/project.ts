/** A user's project in a temporary folder, with this package and Vitest installed in it. */
import { execFile, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import type { Queue } from "../../src/schemas/queue.js";
import { runCli } from "../support/cli.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const hasPython = spawnSync("python3", ["--version"]).status === 0;
export const hasPytest = spawnSync("python3", ["-c", "import pytest"]).status === 0;

/** It is removed when the test ends. */
export function createProject(files: Record<string, unknown> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "signals-project-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name: string) => join(folder, name);
  const read = (name: string) => readFileSync(path(name), "utf8");
  function write(name: string, content: unknown) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), typeof content === "string" ? content : JSON.stringify(content));
  }
  for (const [name, content] of Object.entries({ "package.json": { type: "module" }, ...files })) write(name, content);
  mkdirSync(path("node_modules"));
  symlinkSync(ROOT, path("node_modules/llm-signals"), "junction");
  symlinkSync(join(ROOT, "node_modules/vitest"), path("node_modules/vitest"), "junction");

  /** Gives the exit code. */
  const run = (command: string, args: string[], env: Record<string, string> = {}) =>
    new Promise<number>((resolve) => {
      execFile(command, args, { cwd: folder, env: { ...process.env, ...env } }, (error) =>
        resolve(Number(error?.code ?? 0)),
      );
    });
  const signals = (args: string[], env: Record<string, string> = {}) =>
    runCli(args, { cwd: folder, env: { SIGNALS_ACTOR: "tester", ...env } });
  return {
    folder,
    path,
    read,
    write,
    run,
    signals,
    vitest: (args: string[], env?: Record<string, string>) =>
      run(process.execPath, ["node_modules/vitest/vitest.mjs", "run", "--maxWorkers=1", ...args], env),
    async build(...args: string[]): Promise<Queue> {
      const { code, stderr } = await signals(["queue", "build", ...args]);
      if (code !== 0) throw new Error(stderr);
      return JSON.parse(read("queue.json"));
    },
    gate: () => signals(["queue", "gate"]),
  };
}

/** A Vitest report. A test with a message failed, and one with null passed. */
export function vitestReport(tests: Record<string, string | null>) {
  const assertionResults = Object.entries(tests).map(([title, message]) => ({
    ancestorTitles: [],
    title,
    status: message === null ? "passed" : "failed",
    failureMessages: message === null ? [] : [message],
    meta: {},
  }));
  return { testResults: [{ name: "/ci/shop/prompts.test.ts", assertionResults }] };
}

export const jsonLines = (...cases: object[]) => cases.map((one) => `${JSON.stringify(one)}\n`).join("");
