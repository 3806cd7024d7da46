/** The alert worker: one pass assesses every signal, and announces what has changed. */
import { isDeepStrictEqual } from "node:util";
import type { Pipeline } from "../ingest/pipeline.js";
import { createPacer } from "../runtime/pacing.js";
import { durationMs, floorTo, HOUR_MS, MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import type { Bucket } from "../schemas/verdict.js";
import { withLease } from "../signal-store/leases.js";
import { getSignal, listSignals, type StoredSignal } from "../signal-store/signals/signals.js";
import { readBacklog } from "../signal-store/work-queue.js";
import { assess, reachedMs } from "./assess.js";
import { blindnessOf } from "./deciding/blindness.js";
import { BUCKET_MS } from "./deciding/counts.js";
import { type Memory, readMemory, writeCheckpoint, writeTold } from "./memory.js";
import { createSeriesCache } from "./series.js";
import { incidentTransition, sightTransition, type Transition } from "./transitions.js";

/** An exporter holds spans for some seconds before it sends them. */
const EXPORT_DELAY_MS = 10 * SECOND_MS;
/** Stuck work delays pages by no more than this. */
const LONGEST_WAIT_MS = 15 * MINUTE_MS;

/** The end of the last bucket that waiting work should not change any more. */
export function closedThroughMs({ config, now }: Pipeline, caughtUpMs = now()): number {
  const settledMs = Math.max(caughtUpMs, now() - LONGEST_WAIT_MS) - durationMs(config.quietPeriod) - EXPORT_DELAY_MS;
  return floorTo(settledMs, BUCKET_MS);
}

export interface PassOptions {
  /** All that was accepted has been evaluated, so the open bucket counts too. */
  flushed?: boolean;
  /** In a cluster: what was accepted after this may still wait in Kafka. */
  storedThroughMs?: number | undefined;
}

export interface AlertWorker {
  /** Gives false, having done nothing, if another pass is under way in any process. */
  pass(options?: PassOptions): Promise<boolean>;
}

interface Subject {
  signal: StoredSignal;
  memory: Memory;
}

/** Does nothing if a person or another worker got there first. The next pass starts from what they did. */
async function commit({ store, now }: Pipeline, { signal, memory }: Subject, transitions: Transition[]): Promise<void> {
  const relevant = ({ firstSeenMs: _first, lastSeenMs: _last, ...rest }: StoredSignal): object => rest;
  await store.transaction(async (tx) => {
    let { told } = await readMemory(tx, signal.id);
    const current = await getSignal(tx, signal.id);
    if (!isDeepStrictEqual([relevant(current), told], [relevant(signal), memory.told])) return;
    for (const transition of transitions) told = await transition(tx, told, now());
    await writeTold(tx, signal.id, told);
  });
}

const isWatched = (signal: StoredSignal): boolean => signal.status !== "ignored" && Boolean(signal.definition.detector);

export function createAlertWorker(pipeline: Pipeline): AlertWorker {
  const { store, now } = pipeline;
  const seriesOf = createSeriesCache(pipeline);
  let importingSinceMs: number | null = null;
  let isRunning = false;

  function transitionsOf(subject: Subject, buckets: Bucket[] | undefined, throughMs: number, isImporting: boolean) {
    const { signal, memory } = subject;
    const { blind } = memory.told;
    if (!buckets) return { transitions: [sightTransition(signal, blind, null)], checkpoint: null };
    const assessment = assess(signal, memory, buckets, throughMs);
    const outlook = { buckets, throughMs, minSessions: assessment.tuning.minSessions, watchedFromMs: signal.createdMs };
    const sight = sightTransition(signal, blind, blindnessOf(blind, outlook));
    const incident = incidentTransition(signal, assessment);
    // Half an import can look like a rise that began long ago, or like traffic that stopped.
    const isOld = (assessment.monitor.alarm.latch.firedMs ?? throughMs) < throughMs - LONGEST_WAIT_MS;
    const transitions = isImporting ? [isOld ? null : incident] : [incident, sight];
    return { transitions, checkpoint: assessment.checkpoint };
  }

  async function horizon({
    flushed,
    storedThroughMs,
  }: PassOptions): Promise<{ closedMs: number; isImporting: boolean }> {
    if (flushed) return { closedMs: floorTo(now(), BUCKET_MS) + BUCKET_MS, isImporting: false };
    const { oldestDueMs, oldestActiveMs } = await readBacklog(store.db, now());
    const hasOldWork = oldestActiveMs !== null && oldestActiveMs < now() - HOUR_MS;
    importingSinceMs = hasOldWork ? (importingSinceMs ?? now()) : null;
    return {
      closedMs: closedThroughMs(pipeline, Math.min(oldestDueMs ?? now(), storedThroughMs ?? now())),
      isImporting: importingSinceMs !== null && now() - importingSinceMs < LONGEST_WAIT_MS,
    };
  }

  async function run(options: PassOptions): Promise<void> {
    const { closedMs, isImporting } = await horizon(options);
    const subjects: Subject[] = [];
    for (const signal of await listSignals(store.db)) {
      subjects.push({ signal, memory: await readMemory(store.db, signal.id) });
    }
    const throughMs = subjects.reduce((latest, { memory }) => reachedMs(memory.told, latest), closedMs);
    const series = await seriesOf(subjects.map(({ signal }) => signal).filter(isWatched), throughMs);
    const pace = createPacer();
    const checkpoints = new Map<string, NonNullable<Memory["checkpoint"]>>();
    for (const subject of subjects) {
      const { id } = subject.signal;
      const { transitions, checkpoint } = transitionsOf(subject, series.get(id), throughMs, isImporting);
      const due = transitions.filter((transition) => transition !== null);
      if (due.length) await commit(pipeline, subject, due);
      if (checkpoint) checkpoints.set(id, checkpoint);
      await pace();
    }
    if (!checkpoints.size) return;
    await store.transaction(async (tx) => {
      for (const [id, checkpoint] of checkpoints) await writeCheckpoint(tx, id, checkpoint);
    });
  }

  return {
    async pass(options = {}) {
      if (isRunning) return false;
      isRunning = true;
      try {
        return await withLease(store, { name: "alert pass", leaseMs: MINUTE_MS / 2 }, () => run(options));
      } finally {
        isRunning = false;
      }
    },
  };
}
