/** A user's project in a temporary folder, with this package and Vitest installed in it. */
import { execFile, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import * as desk from "../../src/regression/queue/desk.js";
import { dayOf, gate } from "../../src/regression/queue/gate.js";
import type { Decision } from "../../src/regression/queue/review.js";
import { gateOptions, readQueue } from "../../src/regression/queue/stored.js";
import { writeQueue } from "../../src/regression/queue/write.js";
import type { Agent } from "../../src/regression/replay/agent.js";
import { type ReplayOptions, replay } from "../../src/regression/replay/replay.js";
import type { DispositionKind, Queue } from "../../src/schemas/queue.js";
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

export type Project = ReturnType<typeof createProject>;

export const filesIn = ({ path }: Project) => ({
  queue: path("queue.json"),
  dispositions: path("dispositions.json"),
  quarantine: path("quarantine.json"),
});

/** The queue's commands as functions, which start no process. */
export function ciIn(project: Project) {
  const files = filesIn(project);
  const review = { reason: "Seen.", reviewer: "tester", date: dayOf(Date.now()) };
  const dispose = (signature: string, disposition: DispositionKind, extra: Partial<Decision> = {}) =>
    desk.dispose(files, { signature, disposition, ...review, ...extra });
  const verdict = () => gate(readQueue(files.queue), gateOptions(files));
  function build(reports: string[], { exitCodes = [] as number[], previous = "queue.json" } = {}) {
    const [evidence, root] = [project.path(".artifacts/evidence"), project.folder];
    const paths = { reports: reports.map(project.path), previous: project.path(previous), evidence, root };
    return writeQueue({ files, exitCodes, ...paths, onProgress() {} }).queue;
  }
  return {
    build,
    dispose,
    verdict,
    quarantine: (cases: string[]) => desk.quarantine(files, { cases, flaky: false, ...review }),
    blockers: () => verdict().blockers.map(({ kind }) => kind),
    async disposeAll(disposition: DispositionKind, extra?: Partial<Decision>) {
      for (const { signature } of readQueue(files.queue).groups) await dispose(signature, disposition, extra);
    },
    async replay(agent: Agent, options: Partial<ReplayOptions> = {}) {
      const paths = { report: project.path(".artifacts/replay.json"), evidence: project.path(".artifacts/evidence") };
      await replay({ datasets: [project.path("datasets")], agent, ...paths, ...options });
      return build([".artifacts/replay.json"]);
    },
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
