/**
 * The way from a stored piece to its session's evaluation.
 *
 * Changes go into a durable log, in partitions by session. A partition has one *owner*, which keeps the quiet timers of
 * its sessions in memory and evaluates them. The owner commits the log no further than its oldest change that is still
 * to be evaluated, so after a crash or a rebalance the next owner hears those changes again. Evaluating twice is harmless.
 */
import type { Change } from "../schemas/changes.js";
import type { Backlog } from "../signal-store/partitions.js";
import type { Timers } from "./timers.js";

interface Batches {
  /** Notes a batch that this process is working on. */
  during<Result>(batch: Promise<Result>): Promise<Result>;
  /** Resolves once the batches that are under way now have ended. */
  underWay(): Promise<unknown>;
}

export function trackBatches(): Batches {
  const running = new Set<Promise<unknown>>();
  return {
    during(batch) {
      running.add(batch);
      return batch.finally(() => running.delete(batch));
    },
    underWay: () => Promise.allSettled(running),
  };
}

export interface SessionQueue extends Batches {
  /** Resolves once the changes are durable. */
  append(changes: Change[]): Promise<void>;
  /** The timers of the partitions that this process owns. */
  owned(): Timers[];
  /** Commits the log as far as those timers allow. */
  commit(): Promise<void>;
  /** Of all partitions. */
  backlog(): Promise<Backlog>;
  /**
   * Makes all that is queued due, waits for it, and gives the number of evaluations. `work` evaluates some of this
   * process's due sessions, for a queue that has nobody else to do it.
   */
  flush(work: () => Promise<number>): Promise<number>;
}

/** Has sessions evaluated again, since something other than their records has changed. */
export function touchSessions({ queue, now }: { queue: SessionQueue; now(): number }, keys: string[]): Promise<void> {
  return queue.append(keys.map((key) => ({ key, atMs: now() })));
}
