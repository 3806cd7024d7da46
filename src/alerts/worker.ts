/** The alert worker: one pass assesses every signal, and announces what has changed. */
import { isDeepStrictEqual } from "node:util";
import type { Pipeline } from "../ingest/pipeline.js";
import { createPacer } from "../runtime/pacing.js";
import { messageOf } from "../schemas/errors.js";
import { durationMs, floorTo, HOUR_MS, MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { withLease } from "../signal-store/leases.js";
import { getSignal, listSignals, type StoredSignal } from "../signal-store/signals/signals.js";
import { type Assessment, assess, reachedMs } from "./assess.js";
import { blindnessOf } from "./deciding/blindness.js";
import { BUCKET_MS } from "./deciding/counts.js";
import { type Checkpoint, readMemory, writeCheckpoint, writeNotified } from "./memory.js";
import { closing, isOver, newsIn, opening, sightTransition, type Transition } from "./transitions.js";
import { createWatchedReader, type Subject, type Watched } from "./watched.js";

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
  /** Ends the pass before it announces anything. The next one, in any process, makes up for it. */
  signal?: AbortSignal;
}

export interface AlertWorker {
  /** Gives false, having done nothing, if it was stopped or another pass is under way in any process. */
  pass(options?: PassOptions): Promise<boolean>;
}

const relevant = ({ firstSeenMs: _first, lastSeenMs: _last, ...rest }: StoredSignal): object => rest;

/** It changes whenever anything that an assessment reads does, down to a session that has moved between buckets. */
function inputsOf({ signal, memory, scope, levels, buckets, lines }: Watched, horizon: object): string {
  let sum = 0;
  const mix = (value: number): void => {
    sum = (Math.imul(sum, 31) + value) | 0;
  };
  for (const { seen, errors } of buckets) mix(seen + 1009 * errors);
  for (const bucket of lines.flatMap((line) => line.buckets)) {
    mix(bucket.startMs / BUCKET_MS + 1009 * bucket.evaluated + 7919 * bucket.matched);
    mix(bucket.liveEvaluated + 1009 * bucket.liveMatched + 7919 * (bucket.cells?.length ?? 0));
  }
  return JSON.stringify([relevant(signal), memory.notified, scope, levels, horizon, sum]);
}

/** Does nothing if a person or another worker got there first. The next pass starts from what they did. */
async function commit({ store, now }: Pipeline, { signal, memory }: Subject, transitions: Transition[]): Promise<void> {
  await store.transaction(async (tx) => {
    let { notified } = await readMemory(tx, signal.id, now());
    const current = await getSignal(tx, signal.id);
    if (!isDeepStrictEqual([relevant(current), notified], [relevant(signal), memory.notified])) return;
    for (const transition of transitions) notified = await transition(tx, notified, now());
    await writeNotified(tx, signal.id, notified);
  });
}

const isWatched = ({ signal }: Subject): boolean => signal.status !== "ignored" && Boolean(signal.definition.detector);

export function createAlertWorker(pipeline: Pipeline): AlertWorker {
  const { store, config, log, now } = pipeline;
  const readWatched = createWatchedReader(pipeline);
  let importingSinceMs: number | null = null;
  let isRunning = false;
  /** The inputs that gave no news in the last pass. Most passes come before the next bucket has closed. */
  let uneventful = new Set<string>();

  async function transitionsOf(assessment: Assessment, isImporting: boolean): Promise<Transition[]> {
    const { signal, memory, buckets, levels, throughMs } = assessment;
    const { blind } = memory.notified;
    const transitions: Transition[] = [];
    if (!isDeepStrictEqual(levels, memory.notified.levels))
      transitions.push(async (_tx, notified) => ({ ...notified, levels }));
    // Half an import can look like a rise that began long ago, or like traffic that stopped.
    const news = newsIn(assessment);
    if (news && !(isImporting && news.openedMs < throughMs - LONGEST_WAIT_MS)) {
      transitions.push(await opening(pipeline, assessment, news));
    } else if (isOver(assessment)) transitions.push(await closing(pipeline, assessment));
    const outlook = {
      buckets,
      throughMs,
      minSessions: signal.definition.alert.minSessions,
      watchedFromMs: signal.createdMs,
    };
    const sight = isImporting ? null : sightTransition(signal, blind, blindnessOf(blind, outlook));
    return sight ? [...transitions, sight] : transitions;
  }

  async function horizon({
    flushed,
    storedThroughMs,
  }: PassOptions): Promise<{ closedMs: number; isImporting: boolean }> {
    if (flushed) return { closedMs: floorTo(now(), BUCKET_MS) + BUCKET_MS, isImporting: false };
    const { oldestDueMs, oldestActiveMs } = await pipeline.queue.backlog();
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
      subjects.push({ signal, memory: await readMemory(store.db, signal.id, now()) });
    }
    const throughMs = subjects.reduce((latest, { memory }) => reachedMs(memory.notified, latest), closedMs);
    const pace = createPacer();
    const checkpoints = new Map<string, Checkpoint>();
    const due = new Map<Subject, Transition[]>();
    const quiet = new Set<string>();
    for (const watched of await readWatched(subjects.filter(isWatched), {
      throughMs,
      isExact: options.flushed === true,
      signal: options.signal,
    })) {
      options.signal?.throwIfAborted();
      try {
        const inputs = inputsOf(watched, { throughMs, isImporting });
        if (!uneventful.has(inputs)) {
          const assessment = assess(watched, config, throughMs);
          due.set(watched, await transitionsOf(assessment, isImporting));
          if (assessment.checkpoint) checkpoints.set(watched.signal.id, assessment.checkpoint);
        }
        if (!due.get(watched)?.length) quiet.add(inputs);
      } catch (error) {
        // One signal's fault must not keep the others from paging. The next pass tries it again.
        log.error(
          { signal: watched.signal.id, cause: messageOf(error).slice(0, 500) },
          "an alert could not be assessed",
        );
      }
      await pace();
    }
    uneventful = quiet;
    for (const subject of subjects.filter((one) => !isWatched(one))) {
      const ending = sightTransition(subject.signal, subject.memory.notified.blind, null);
      if (ending) due.set(subject, [ending]);
    }
    // They are announced together, so that signals with one cause can share a message.
    for (const [subject, transitions] of due) if (transitions.length) await commit(pipeline, subject, transitions);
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
      } catch (error) {
        if (options.signal?.aborted) return false;
        throw error;
      } finally {
        isRunning = false;
      }
    },
  };
}
