import type { KafkaMessage } from "kafkajs";
import type { Sink } from "../schemas/records.js";
import { deadLetterOf } from "./dead-letters.js";
import { type Consumer, joinGroup } from "./group.js";
import { createKafka, type StreamOptions } from "./kafka.js";
import { createProducer } from "./producer.js";
import { storeRecords } from "./store-records.js";
import { deadLetterTopic } from "./topics.js";

/** Feeds the sink from Kafka until closed. An offset is committed only after its record is durable. */
export function startConsumer(options: StreamOptions & { sink: Sink }): Consumer {
  const { settings, sink, log } = options;
  const kafka = createKafka(options);
  const producer = createProducer(kafka, settings);
  const member = joinGroup(kafka, options, {
    groupId: settings.group,
    topic: settings.topic,
    autoCommit: true,
    handle({ partition, messages }, signal) {
      async function bury(message: KafkaMessage, reason: string): Promise<void> {
        await producer.send(deadLetterTopic(settings), deadLetterOf(message, partition, reason, settings));
        log.error({ partition, offset: message.offset, reason }, "moved a record to the dead letters");
      }
      return storeRecords(messages, { sink, bury, signal, log });
    },
  });
  return {
    async close() {
      await member.close();
      await producer.close();
    },
  };
}
