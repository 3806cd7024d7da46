/** The queue of embedded mode: one partition, whose log is a table. */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { decodeChanges, encodeChanges } from "../schemas/changes.js";
import { UnavailableError } from "../schemas/errors.js";
import { durationMs, MINUTE_MS } from "../schemas/time.js";
import { readPartitions, reportPartitions } from "../signal-store/partitions.js";
import { clearChanges, logChanges, readChanges, trimChanges } from "../warehouse/changes.js";
import type { Engines } from "./pipeline.js";
import { type SessionQueue, trackBatches } from "./queue.js";
import { Timers } from "./timers.js";

const ENTRIES_PER_READ = 200;
const ENTRIES_WORTH_CLEARING = 20;
const FLUSH_PATIENCE_MS = MINUTE_MS;
/** While one batch is in a thread, the others are read and written. */
const FLUSH_BATCHES_AT_ONCE = 3;

export async function openEmbeddedQueue({ config, store, warehouse, now }: Engines): Promise<SessionQueue> {
  let committed = (await readPartitions(store.db))[0]?.position ?? 0;
  const timers = new Timers(durationMs(config.quietPeriod), committed);
  for (let isMore = true; isMore; ) {
    const entries = await readChanges(warehouse, timers.nextOffset, ENTRIES_PER_READ);
    for (const { offset, changes } of entries) {
      timers.hear(offset, decodeChanges(changes).changes, { nowMs: now(), isReplay: true });
    }
    isMore = entries.length === ENTRIES_PER_READ;
  }
  const [appending, committing] = [pLimit(1), pLimit(1)];
  let nextOffset = timers.nextOffset;
  let cleared = committed;

  /** A server that is never idle drops its log by partitions instead. */
  async function clearIfDone(): Promise<void> {
    if (committed !== nextOffset) return;
    await clearChanges(warehouse);
    cleared = committed;
  }

  return {
    ...trackBatches(),
    async append(changes) {
      if (!changes.length) return;
      await appending(async () => {
        // A write that fails may still have happened, so its offset is not used again.
        const offset = nextOffset++;
        await logChanges(warehouse, { offset, changes: encodeChanges({ changes }) });
        timers.hear(offset, changes, { nowMs: now(), isReplay: false });
      });
    },
    owned: () => [timers],
    commit: () =>
      committing(async () => {
        const { urgent: _, ...backlog } = timers.backlog(now());
        if (backlog.position === committed) return;
        await reportPartitions(store.db, [{ ...backlog, partition: 0, evaluated: 0, heardMs: Math.floor(now()) }]);
        await trimChanges(warehouse, committed, backlog.position);
        committed = backlog.position;
        if (committed - cleared >= ENTRIES_WORTH_CLEARING) await appending(clearIfDone);
      }),
    backlog: async () => timers.backlog(now()),
    async flush(work) {
      const before = timers.evaluated;
      const left = (): number => timers.backlog(now()).urgent;
      async function drain(): Promise<void> {
        while (left() && (await work()));
      }
      timers.hurry();
      for (let [fewest, progressMs] = [Infinity, Date.now()]; ; await sleep(10)) {
        await Promise.all(Array.from({ length: FLUSH_BATCHES_AT_ONCE }, drain));
        const count = left();
        if (!count) return timers.evaluated - before;
        if (count < fewest || timers.isBusy) [fewest, progressMs] = [count, Date.now()];
        if (Date.now() - progressMs > FLUSH_PATIENCE_MS) {
          throw new UnavailableError(
            `${count} sessions could not be evaluated yet. They stay queued; see the server's log.`,
          );
        }
      }
    },
  };
}
