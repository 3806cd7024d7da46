import { setTimeout as sleep } from "node:timers/promises";
import type { EachBatchPayload, KafkaMessage } from "kafkajs";
import { messageOf } from "../schemas/errors.js";
import type { Sink } from "../schemas/records.js";
import { durationMs, SECOND_MS } from "../schemas/time.js";
import { deadLetterOf } from "./dead-letters.js";
import { BRIEF_RETRY, createKafka, type StreamOptions } from "./kafka.js";
import { createProducer } from "./producer.js";
import { storeRecords } from "./store-records.js";
import { deadLetterTopic, ensureTopics } from "./topics.js";

const RESTART_DELAY_MS = SECOND_MS;
/** Also how soon a member hears of a rebalance. */
const HEARTBEAT_MS = SECOND_MS;

export interface Consumer {
  /** Finishes the write in hand, commits it and leaves the group. */
  close(): Promise<void>;
}

/** Feeds the sink from Kafka until closed. An offset is committed only after its record is durable. */
export function startConsumer(options: StreamOptions & { sink: Sink }): Consumer {
  const { settings, sink, log } = options;
  const kafka = createKafka(options);
  const producer = createProducer(kafka, settings);
  const closing = new AbortController();
  const sessionTimeoutMs = durationMs(settings.sessionTimeout);

  async function eachBatch({ batch, heartbeat, resolveOffset }: EachBatchPayload): Promise<void> {
    // kafkajs has no heartbeat of its own. A failed one means that the partition may be another member's by now.
    const interrupted = new AbortController();
    const timer = setInterval(() => heartbeat().catch((error) => interrupted.abort(error)), HEARTBEAT_MS);
    const stop = (): void => interrupted.abort();
    closing.signal.addEventListener("abort", stop);

    async function bury(message: KafkaMessage, reason: string): Promise<void> {
      await producer.send(deadLetterTopic(settings), deadLetterOf(message, batch.partition, reason, settings));
      log.error({ partition: batch.partition, offset: message.offset, reason }, "moved a record to the dead letters");
    }

    try {
      if (closing.signal.aborted) return;
      await storeRecords(batch.messages, { sink, bury, signal: interrupted.signal, log });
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
      groupId: settings.group,
      allowAutoTopicCreation: false,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: 2 * sessionTimeoutMs,
      heartbeatInterval: HEARTBEAT_MS / 2,
      maxWaitTimeInMs: 500,
      // kafkajs restarts after some crashes and stops for good after others. One loop here handles both.
      retry: { ...BRIEF_RETRY, restartOnFailure: async () => false },
    });
    let stop = (): void => {};
    const ended = new Promise<Error | undefined>((resolve) => {
      stop = () => resolve(undefined);
      consumer.on(consumer.events.CRASH, ({ payload }) => resolve(payload.error));
    });
    closing.signal.addEventListener("abort", stop);
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) =>
      log.info({ partitions: payload.memberAssignment[settings.topic] ?? [] }, "joined the consumer group"),
    );
    try {
      await ensureTopics(kafka, settings);
      await consumer.connect();
      await consumer.subscribe({ topics: [settings.topic], fromBeginning: true });
      await consumer.run({ eachBatch, eachBatchAutoResolve: false });
      const crash = await ended;
      if (crash) throw crash;
    } finally {
      closing.signal.removeEventListener("abort", stop);
      await consumer.disconnect();
    }
  }

  async function supervise(): Promise<void> {
    while (!closing.signal.aborted) {
      await consume().catch((error) =>
        log.warn({ cause: messageOf(error) }, "the Kafka consumer stopped, and will restart"),
      );
      await sleep(RESTART_DELAY_MS, undefined, { signal: closing.signal }).catch(() => {});
    }
  }

  const running = supervise();
  return {
    async close() {
      closing.abort();
      await running;
      await producer.close();
    },
  };
}
