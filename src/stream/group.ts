/** Keeps a process in a consumer group, through outages and rebalances. */
import { setTimeout as sleep } from "node:timers/promises";
import type { EachBatchPayload, Kafka, Consumer as KafkaConsumer } from "kafkajs";
import { messageOf } from "../schemas/errors.js";
import { durationMs, SECOND_MS } from "../schemas/time.js";
import { BRIEF_RETRY, type StreamOptions } from "./kafka.js";
import { ensureTopics } from "./topics.js";

const RESTART_DELAY_MS = SECOND_MS;
/** Also how soon a member hears of a rebalance. */
const HEARTBEAT_MS = SECOND_MS;

export interface Membership {
  groupId: string;
  topic: string;
  /** Whether an offset is committed as soon as its batch has been handled. */
  autoCommit: boolean;
  /** `signal` is aborted on closing, and when the partition may have become another member's. */
  handle(batch: EachBatchPayload["batch"], signal: AbortSignal): Promise<void>;
  /** No batch is handled before it resolves. */
  joined?(partitions: number[], consumer: KafkaConsumer): Promise<void>;
  left?(): void;
}

export interface Consumer {
  /** Finishes the batch in hand and leaves the group. */
  close(): Promise<void>;
}

export function joinGroup(kafka: Kafka, { settings, log }: StreamOptions, membership: Membership): Consumer {
  const { groupId, topic, autoCommit } = membership;
  const closing = new AbortController();
  const sessionTimeoutMs = durationMs(settings.sessionTimeout);
  let joining: Promise<void> | undefined;

  async function eachBatch({ batch, heartbeat, resolveOffset }: EachBatchPayload): Promise<void> {
    // kafkajs has no heartbeat of its own. A failed one means that the partition may be another member's by now.
    const interrupted = new AbortController();
    const timer = setInterval(() => heartbeat().catch((error) => interrupted.abort(error)), HEARTBEAT_MS);
    const stop = (): void => interrupted.abort();
    closing.signal.addEventListener("abort", stop);
    try {
      if (closing.signal.aborted) return;
      await joining;
      await membership.handle(batch, interrupted.signal);
      resolveOffset(batch.lastOffset());
    } catch (error) {
      // kafkajs joins the group again when it sees the heartbeat's own error.
      if (!closing.signal.aborted) throw interrupted.signal.reason ?? error;
    } finally {
      clearInterval(timer);
      closing.signal.removeEventListener("abort", stop);
    }
  }

  /** One life of a consumer: until it crashes, or until we close. */
  async function consume(): Promise<void> {
    const consumer = kafka.consumer({
      groupId,
      allowAutoTopicCreation: false,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: 2 * sessionTimeoutMs,
      heartbeatInterval: HEARTBEAT_MS / 2,
      maxWaitTimeInMs: 500,
      // kafkajs restarts after some crashes and stops for good after others. One loop here handles both.
      retry: { ...BRIEF_RETRY, restartOnFailure: async () => false },
    });
    let end = (_crash?: unknown): void => {};
    const ended = new Promise<unknown>((resolve) => {
      end = resolve;
    });
    const stop = (): void => end();
    closing.signal.addEventListener("abort", stop);
    consumer.on(consumer.events.CRASH, ({ payload }) => end(payload.error));
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      const partitions = payload.memberAssignment[topic] ?? [];
      log.info({ topic, partitions }, "joined the consumer group");
      joining = Promise.allSettled([joining]).then(() => membership.joined?.(partitions, consumer));
      joining.catch(end);
    });
    try {
      await ensureTopics(kafka, settings);
      await consumer.connect();
      await consumer.subscribe({ topics: [topic], fromBeginning: true });
      await consumer.run({ eachBatch, eachBatchAutoResolve: false, autoCommit });
      const crash = await ended;
      if (crash) throw crash;
    } finally {
      closing.signal.removeEventListener("abort", stop);
      await Promise.allSettled([joining]);
      membership.left?.();
      await consumer.disconnect();
    }
  }

  async function supervise(): Promise<void> {
    while (!closing.signal.aborted) {
      await consume().catch((error) =>
        log.warn({ topic, cause: messageOf(error) }, "the Kafka consumer stopped, and will restart"),
      );
      await sleep(RESTART_DELAY_MS, undefined, { signal: closing.signal }).catch(() => {});
    }
  }

  const running = supervise();
  return {
    async close() {
      closing.abort();
      await running;
    },
  };
}
