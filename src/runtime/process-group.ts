/** Starts a user's command in a process group of its own, so that whatever it starts can be ended with it. */
import { type ChildProcess, spawn } from "node:child_process";

const HAS_GROUPS = process.platform !== "win32";

/** The options of `spawn` that make the child a group's leader. */
export const AS_GROUP = { detached: HAS_GROUPS } as const;

/** Windows has neither groups nor signals, so there the child's tree is ended at once. */
export function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  if (pid === undefined) return;
  if (!HAS_GROUPS) return void spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" });
  try {
    process.kill(-pid, signal);
  } catch {
    // The group has ended already.
  }
}

const running = new Set<ChildProcess>();

// A terminal's Ctrl-C does not reach a process group of its own.
process.on("exit", () => {
  for (const child of running) signalGroup(child, "SIGKILL");
});

/** Ends the child's group if this process exits before the child does. */
export function endOnExit(child: ChildProcess): void {
  running.add(child);
  child.once("exit", () => running.delete(child));
}
