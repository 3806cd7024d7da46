/** The queue of a cluster. Its log is a Kafka topic, and each owner says in the signal store how its partitions stand. */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { UnavailableError } from "../schemas/errors.js";
import { durationMs, MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { type PartitionRow, readPartitions, reportPartitions } from "../signal-store/partitions.js";
import type { ChangeLog, Hearing } from "../stream/change-log.js";
import type { Consumer } from "../stream/group.js";
import type { Engines } from "./pipeline.js";
import { type SessionQueue, trackBatches } from "./queue.js";
import { Timers } from "./timers.js";

/** A row is written when it changes, and this often to show that its owner lives. */
const REPORT_EVERY_MS = 5 * SECOND_MS;
const SILENT_AFTER_MS = 3 * REPORT_EVERY_MS;
/** Past this, an owner stops listening until it has caught up, so that its timers fit in memory. */
const MAX_DUE_PER_PARTITION = 50_000;
const POLL_MS = 50;

interface Owned {
  timers: Timers;
  /** Where the log ended when this process got the partition. */
  replayEnd: number;
  reported?: PartitionRow;
}

export interface ClusterQueue extends SessionQueue {
  /** Takes a share of the partitions, until closed. */
  own(): Consumer;
}

const earliest = (times: (number | null)[]): number | null =>
  times.reduce((first, ms) => (first === null || (ms !== null && ms < first) ? ms : first), null);

export function createClusterQueue({ config, store, now }: Engines, log: ChangeLog): ClusterQueue {
  const quietMs = durationMs(config.quietPeriod);
  // A dead member holds its partitions for one session, and the rebalance may take two more.
  const patienceMs = Math.max(MINUTE_MS, 3 * durationMs(config.kafka?.sessionTimeout ?? "0s"));
  const owned = new Map<number, Owned>();
  const committing = pLimit(1);

  const hearing: Hearing = {
    assigned(positions) {
      const kept = new Set(positions.map(({ partition }) => partition));
      for (const partition of owned.keys()) if (!kept.has(partition)) owned.delete(partition);
      for (const { partition, next, end } of positions) {
        const timers = owned.get(partition)?.timers ?? new Timers(quietMs, next);
        if (timers.nextOffset < end) timers.behindAtMs ??= 0;
        owned.set(partition, { timers, replayEnd: end });
      }
    },
    isFull(partition) {
      const timers = owned.get(partition)?.timers;
      if (!timers || timers.size < MAX_DUE_PER_PARTITION) return false;
      return timers.backlog(timers.behindAtMs ?? now()).due >= MAX_DUE_PER_PARTITION;
    },
    hear({ partition, offset, isLast }, { changes, flush }) {
      const { timers, replayEnd = 0 } = owned.get(partition) ?? {};
      if (!timers || offset < timers.nextOffset) return;
      timers.hear(offset, changes, { nowMs: now(), isReplay: offset < replayEnd });
      timers.behindAtMs = isLast ? undefined : (changes[0]?.atMs ?? timers.behindAtMs);
      if (flush) timers.hurry();
    },
  };

  async function commit(): Promise<void> {
    const nowMs = Math.floor(now());
    const rows = new Map<Owned, PartitionRow>();
    for (const [partition, entry] of owned) {
      const { timers, reported } = entry;
      const { urgent: _, ...backlog } = timers.backlog(nowMs);
      const row = {
        ...backlog,
        partition,
        evaluated: timers.evaluated,
        heardMs: Math.floor(timers.behindAtMs || nowMs),
      };
      const isSame = reported?.position === row.position && reported.queued === row.queued && !row.evaluated;
      const isKnown = timers.behindAtMs !== 0;
      if (isKnown && !(isSame && Math.abs(nowMs - reported.heardMs) < REPORT_EVERY_MS)) rows.set(entry, row);
    }
    await reportPartitions(store.db, [...rows.values()]);
    for (const [entry, row] of rows) entry.timers.evaluated -= row.evaluated;
    await log.commit(
      [...rows].filter(([{ reported }, row]) => row.position !== reported?.position).map(([, row]) => row),
    );
    for (const [entry, row] of rows) entry.reported = row;
  }

  const evaluatedIn = (rows: PartitionRow[]): number => rows.reduce((sum, row) => sum + row.evaluated, 0);

  return {
    ...trackBatches(),
    append: log.append,
    own: () => log.listen(hearing),
    owned: () => [...owned.values()].map(({ timers }) => timers),
    commit: () => committing(commit),
    async backlog() {
      const [rows, nowMs] = [await readPartitions(store.db), now()];
      // What a silent owner has not heard of may have been due since its quiet period ended.
      const unheard = rows.map(({ heardMs }) =>
        nowMs > heardMs + quietMs + SILENT_AFTER_MS ? heardMs + quietMs : null,
      );
      return {
        queued: rows.reduce((sum, row) => sum + row.queued, 0),
        due: rows.reduce((sum, row) => sum + row.due, 0),
        oldestDueMs: earliest([...rows.map((row) => row.oldestDueMs), ...unheard]),
        oldestActiveMs: earliest(rows.map((row) => row.oldestActiveMs)),
      };
    },
    async flush() {
      const before = evaluatedIn(await readPartitions(store.db));
      const marks = await log.markFlush();
      for (let [progress, giveUpMs] = ["", 0]; ; await sleep(POLL_MS)) {
        const rows = await readPartitions(store.db);
        const left = marks.filter(
          ({ partition, offset }) => !rows.some((row) => row.partition === partition && row.position > offset),
        );
        if (!left.length) return evaluatedIn(rows) - before;
        const stuck = rows.filter((row) => left.some(({ partition }) => partition === row.partition));
        const state = `${left.length} ${evaluatedIn(stuck)}`;
        if (state !== progress) [progress, giveUpMs] = [state, Date.now() + patienceMs];
        if (Date.now() > giveUpMs) {
          throw new UnavailableError(
            `The sessions of ${left.length} partitions have not been evaluated yet. They stay queued. ` +
              "Check that a process with --role detector runs, and see its log.",
          );
        }
      }
    },
  };
}
