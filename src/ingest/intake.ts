import { FULL_DISK } from "../runtime/disk.js";
import { messageOf, UnavailableError } from "../schemas/errors.js";
import type { Batch, Sink } from "../schemas/records.js";
import { SECOND_MS } from "../schemas/time.js";
import { createCommitter } from "./commit.js";
import type { Pipeline } from "./pipeline.js";

/** Bounds the memory of one commit. A larger batch is committed alone. */
const MAX_RECORDS_PER_COMMIT = 10_000;

/** A server that is not ready gets no exports, so it could never show that it has recovered. */
const PROBLEM_LASTS_MS = 30 * SECOND_MS;

const NO_SPACE =
  /No space left on device|NOT_ENOUGH_SPACE|Cannot reserve|disk is full|SQLITE_FULL|Disk quota exceeded/i;

/** Senders and probes are told the kind of cause. The engine's own words may quote data, and go to the log alone. */
const causeOf = (error: unknown): string =>
  NO_SPACE.test(messageOf(error)) ? FULL_DISK : "The server's log has the cause.";

interface Waiting {
  batch: Batch;
  resolve(rejected: Batch["rejected"]): void;
  reject(error: Error): void;
}

export interface Intake {
  sink: Sink;
  /** Why the latest commit failed, if it did so a short while ago. */
  problem(): string | undefined;
}

/** Makes batches durable. Those that arrive during a commit share the next one, since each costs several fsyncs. */
export function createIntake(pipeline: Pipeline, { isShared }: { isShared: boolean }): Intake {
  const commit = createCommitter(pipeline, isShared);
  const waiting: Waiting[] = [];
  let isCommitting = false;
  let problem: { text: string; atMs: number } | undefined;

  function takeGroup(): Waiting[] {
    let records = 0;
    const end = waiting.findIndex(({ batch }) => {
      records += batch.spans.length + batch.logs.length;
      return records > MAX_RECORDS_PER_COMMIT;
    });
    return waiting.splice(0, end < 0 ? waiting.length : Math.max(1, end));
  }

  async function drain(): Promise<void> {
    while (waiting.length) {
      const group = takeGroup();
      try {
        const rejected = await commit(group.map(({ batch }) => batch));
        problem = undefined;
        for (const [index, { resolve }] of group.entries()) resolve(rejected[index] ?? {});
      } catch (error) {
        pipeline.log.error({ cause: messageOf(error).slice(0, 300) }, "a batch could not be stored");
        problem = { text: `Exports cannot be stored. ${causeOf(error)}`, atMs: performance.now() };
        for (const { reject } of group) reject(new UnavailableError(problem.text, { cause: error }));
      }
    }
    isCommitting = false;
  }

  return {
    problem: () => (problem && performance.now() - problem.atMs < PROBLEM_LASTS_MS ? problem.text : undefined),
    sink: (batch) =>
      new Promise((resolve, reject) => {
        waiting.push({ batch, resolve, reject });
        // Batches that are handed over together, as those of one read of Kafka are, share the first commit too.
        if (!isCommitting) queueMicrotask(drain);
        isCommitting = true;
      }),
  };
}
