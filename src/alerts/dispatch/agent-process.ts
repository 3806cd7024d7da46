/** Runs a channel's command. It outlives the delivery that started it, since a coding agent works for minutes. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { AS_GROUP, endOnExit, signalGroup } from "../../runtime/process-group.js";
import type { DispatchTarget } from "../../schemas/config/channels.js";
import { messageOf } from "../../schemas/errors.js";
import { durationMs, SECOND_MS } from "../../schemas/time.js";
import { RefusedError } from "../channels/http.js";

/** The agent reads what strangers wrote, so it gets no more of the server's environment than a program needs. */
const INHERITED = /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|TEMP|SYSTEMROOT|USERPROFILE|APPDATA)$/i;
/** From asking it to end until it is made to. */
const KILL_AFTER_MS = 5 * SECOND_MS;

export interface Ending {
  ok: boolean;
  /** Completes "The command ...". */
  how: string;
}

export interface AgentProcess {
  ended: Promise<Ending>;
  stop(why: string): Promise<Ending>;
}

async function launch({ command = [], cwd, env, log }: DispatchTarget, more: NodeJS.ProcessEnv): Promise<ChildProcess> {
  const [program = "", ...words] = command;
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name)));
  let output: number | undefined;
  try {
    output = log ? openSync(log, "a", 0o600) : undefined;
    const child = spawn(program, words, {
      cwd,
      env: { ...inherited, ...more, ...env },
      stdio: ["pipe", output ?? "ignore", output ?? "ignore"],
      ...AS_GROUP,
    });
    await once(child, "spawn");
    endOnExit(child);
    return child;
  } catch (error) {
    throw new RefusedError(`Cannot start ${program} (${messageOf(error)}). Check the channel's command, cwd and log.`);
  } finally {
    if (output !== undefined) closeSync(output);
  }
}

export async function startAgent(target: DispatchTarget, input: string, env: NodeJS.ProcessEnv): Promise<AgentProcess> {
  const child = await launch(target, env);
  // A command may end without reading its input, and its exit code then says how it went.
  child.stdin?.on("error", () => {}).end(input);
  let stoppedFor: string | undefined;
  const ended = once(child, "exit").then(([code, signal]): Ending => {
    clearTimeout(deadline);
    if (stoppedFor) return { ok: false, how: `was stopped, because ${stoppedFor}` };
    return { ok: code === 0, how: signal ? `was ended by ${signal}` : `exited with ${code}` };
  });
  async function stop(why: string): Promise<Ending> {
    stoppedFor ??= why;
    signalGroup(child, "SIGTERM");
    await Promise.race([ended, sleep(KILL_AFTER_MS, undefined, { ref: false })]);
    signalGroup(child, "SIGKILL");
    return ended;
  }
  const deadline = setTimeout(stop, durationMs(target.timeout), `it ran for over ${target.timeout}`);
  return { ended, stop };
}
