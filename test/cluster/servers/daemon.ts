import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../../", import.meta.url));
export const ARTIFACTS = join(ROOT, ".artifacts/cluster");

export const isInstalled = (program: string) => !spawnSync(program, ["-h"]).error;

export const scratchFolder = (name: string) => mkdtempSync(join(tmpdir(), `signals-${name}-`));

/** For a topic or a database, on a server that other runs may use too. */
export const uniqueName = () => `signals_test_${randomBytes(6).toString("hex")}`;

const handedOut = new Set<number>();
/** Test files that run side by side draw from separate ranges. */
const FIRST_PORT = 20_000 + 3000 * (Number(process.env.VITEST_POOL_ID ?? 0) % 4);

/** Below the range of outgoing connections, one of which could otherwise take the port while its server is down. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = FIRST_PORT + randomInt(3000);
    if (handedOut.has(port)) continue;
    const probe = createServer().listen(port, "127.0.0.1");
    if (!(await once(probe, "listening").catch(() => false))) continue;
    await once(probe.close(), "close");
    handedOut.add(port);
    return port;
  }
}

/** Repeats `attempt` until it neither throws nor gives something falsy. The limit only catches a hang. */
export async function eventually<T>(what: string, attempt: () => T | Promise<T>, limitMs = 150_000) {
  const giveUpAtMs = Date.now() + limitMs;
  for (let cause: unknown; ; await sleep(100)) {
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > giveUpAtMs) throw new Error(`Gave up waiting for ${what}.`, { cause });
  }
}

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

interface DaemonOptions extends SpawnOptions {
  command: string[];
  isReady(): Promise<unknown>;
}

export type Daemon = ReturnType<typeof createDaemon>;

/** A process that can be ended and started again. Its output is kept in `.artifacts/cluster/logs/`. */
export function createDaemon(name: string, { command: [program = "", ...args], isReady, ...options }: DaemonOptions) {
  mkdirSync(join(ARTIFACTS, "logs"), { recursive: true });
  const logFile = join(ARTIFACTS, "logs", `${name}.log`);
  const output = () => readFileSync(logFile, "utf8");
  let child: ChildProcess | undefined;
  let exit: Promise<number | null> = Promise.resolve(null);

  return {
    name,
    output,
    pid: () => child?.pid,
    isRunning: () => child !== undefined && running.has(child),
    signal: (signal: NodeJS.Signals) => child?.kill(signal),

    async start() {
      const log = openSync(logFile, child ? "a" : "w");
      const started = spawn(program, args, { ...options, stdio: ["ignore", log, log] });
      closeSync(log);
      await once(started, "spawn");
      child = started;
      running.add(started);
      exit = once(started, "exit").then(([code]) => {
        running.delete(started);
        return code;
      });
      await eventually(`${name} to start (see ${logFile})`, () => !running.has(started) || isReady());
      if (!running.has(started)) throw new Error(`${name} ended as it started:\n${output().slice(-3000)}`);
    },

    /** Gives the exit code, or null if the signal ended it. */
    stop(signal: NodeJS.Signals = "SIGKILL") {
      child?.kill(signal);
      child?.kill("SIGCONT");
      return exit;
    },
  };
}

/** A server that the tests can take away. */
export interface Server {
  /** Ends it without warning. One that is not ours is only cut off. */
  crash(): Promise<unknown>;
  recover(): Promise<unknown>;
  close(): Promise<void>;
}
