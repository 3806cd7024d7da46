import kafkajs, { type Kafka, type Message } from "kafkajs";
import type { KafkaSettings } from "../schemas/config/cluster.js";
import { REQUEST_TIMEOUT_MS } from "./kafka.js";
import { createLink } from "./link.js";
import { ensureTopics } from "./topics.js";

/** About four seconds, for a partition that is new or is electing a leader. */
const LEADER_RETRY = { retries: 6, initialRetryTime: 100, maxRetryTime: 1000 };

export interface Producer {
  /** Resolves to the record's offset once every in-sync replica has it. Rejects with `UnavailableError`. */
  send(topic: string, message: Message): Promise<number>;
  /** Connects, unless already connected. */
  open(): Promise<void>;
  close(): Promise<void>;
}

/** `onlyTopic` is for a producer that needs no right on the others. */
export function createProducer(kafka: Kafka, settings: KafkaSettings, onlyTopic?: string): Producer {
  const link = createLink(
    () =>
      kafka.producer({
        retry: LEADER_RETRY,
        allowAutoTopicCreation: false,
        createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      }),
    () => ensureTopics(kafka, settings, onlyTopic),
  );
  return {
    // One record a call. The broker's size limit is on a whole batch. And when kafkajs retries a call that spans
    // brokers, it skips those that have answered, which drops the records whose partition has just moved to one.
    async send(topic, message) {
      const [written] = await link.use((producer) =>
        producer.send({
          topic,
          messages: [message],
          acks: -1,
          timeout: REQUEST_TIMEOUT_MS,
          compression: kafkajs.CompressionTypes.GZIP,
        }),
      );
      return Number(written?.baseOffset);
    },
    open: () => link.use(async () => {}),
    close: link.close,
  };
}
