/** How the runs of one case add up. Replay, the test helpers and the queue all count this way. */
import type { CaseRun } from "../schemas/evidence.js";
import type { PassCount, QueueCase } from "../schemas/queue.js";

export function passCountOf(runs: CaseRun[]): PassCount {
  return { passes: runs.filter(({ status }) => status === "passed").length, runs: runs.length };
}

export function statusOf({ passes, runs }: PassCount): QueueCase["status"] {
  return passes === runs ? "passed" : passes === 0 ? "failed" : "flaky";
}

/** Whether every run passed, or enough of them for the case's `minPassRate`. */
export function passesEnough({ passes, runs, minPassRate }: PassCount & { minPassRate?: number | null }): boolean {
  return passes / runs >= (minPassRate ?? 1);
}
