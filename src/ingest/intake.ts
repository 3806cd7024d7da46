import { messageOf, UnavailableError } from "../schemas/errors.js";
import type { Batch, Sink } from "../schemas/records.js";
import { durationMs } from "../schemas/time.js";
import { recordArrivals } from "../signal-store/arrivals.js";
import { addToCounters } from "../signal-store/counters.js";
import { recordDeployments } from "../signal-store/releases/deployments.js";
import { positionsOf, readTraces } from "../signal-store/traces.js";
import { writeRecords } from "../warehouse/records.js";
import { deploymentsIn } from "./deployments.js";
import { applyFeedbackLogs } from "./feedback-logs.js";
import { screenBatches } from "./filter.js";
import type { Pipeline } from "./pipeline.js";
import { surveyBatches } from "./summarise.js";

/** The warehouse comes first, so that a queued session can always be read. */
async function commit(pipeline: Pipeline, arrived: Batch[]): Promise<void> {
  const { config, store, warehouse } = pipeline;
  const { batches, confirm } = await screenBatches(pipeline, arrived);
  const { arrivals, counters } = surveyBatches(batches);
  const known = await readTraces(
    store.db,
    arrivals.map((arrival) => arrival.trace.id),
  );
  const positions = new Map<string, number>();
  for (const { trace } of arrivals) {
    // A trace keeps its first position, so that a redelivery replaces its rows.
    const [position = 0] = positionsOf(known.get(trace.id) ?? trace);
    trace.positions = String(position);
    positions.set(trace.id, position);
  }
  await writeRecords(warehouse, batches, positions);
  await store.transaction(async (tx) => {
    const nowMs = pipeline.now();
    await recordArrivals(tx, arrivals, {
      nowMs,
      quietMs: durationMs(config.quietPeriod),
      perService: config.sessionsPerService,
    });
    await applyFeedbackLogs(tx, batches, nowMs);
    await recordDeployments(tx, deploymentsIn(batches));
    await addToCounters(tx, counters, nowMs);
    await confirm(tx);
  });
}

/** Bounds the memory of one commit. A larger batch is committed alone. */
const MAX_RECORDS_PER_COMMIT = 10_000;

interface Waiting {
  batch: Batch;
  resolve(): void;
  reject(error: Error): void;
}

/** Makes batches durable. Those that arrive during a commit share the next one, since each costs several fsyncs. */
export function createIntake(pipeline: Pipeline): Sink {
  const waiting: Waiting[] = [];
  let isCommitting = false;

  function takeGroup(): Waiting[] {
    let records = 0;
    const end = waiting.findIndex(({ batch }) => {
      records += batch.spans.length + batch.logs.length;
      return records > MAX_RECORDS_PER_COMMIT;
    });
    return waiting.splice(0, end < 0 ? waiting.length : Math.max(1, end));
  }

  async function drain(): Promise<void> {
    isCommitting = true;
    while (waiting.length) {
      const group = takeGroup();
      try {
        await commit(
          pipeline,
          group.map(({ batch }) => batch),
        );
        for (const { resolve } of group) resolve();
      } catch (error) {
        pipeline.log.error({ cause: messageOf(error).slice(0, 300) }, "a batch could not be stored");
        for (const { reject } of group)
          reject(new UnavailableError("The batch could not be stored.", { cause: error }));
      }
    }
    isCommitting = false;
  }

  return (batch) =>
    new Promise((resolve, reject) => {
      waiting.push({ batch, resolve, reject });
      if (!isCommitting) void drain();
    });
}
