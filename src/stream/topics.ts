import type { ITopicConfig, Kafka } from "kafkajs";
import type { KafkaSettings } from "../schemas/config/cluster.js";
import { UnavailableError } from "../schemas/errors.js";
import { DAY_MS, durationMs } from "../schemas/time.js";
import { errorTypeOf } from "./kafka.js";

/** Long enough to notice, mend the cause and redrive. */
const DEAD_LETTER_RETENTION_MS = 14 * DAY_MS;
/** Room for the batch's framing and a dead letter's headers. */
const FRAMING_BYTES = 48_000;

export const deadLetterTopic = (settings: KafkaSettings): string => `${settings.topic}.dead`;

export const changesTopic = (settings: KafkaSettings): string => `${settings.topic}.sessions`;
export const changesGroup = (settings: KafkaSettings): string => `${settings.group}.sessions`;

export const recordLimitOf = (settings: KafkaSettings): number => settings.maxRecordBytes + FRAMING_BYTES;

/** The topic of records comes first. */
export function topicsOf(settings: KafkaSettings, brokerCount: number): ITopicConfig[] {
  const replicationFactor = settings.replicationFactor ?? Math.min(3, brokerCount);
  const define = (topic: string, numPartitions: number, retentionMs: number): ITopicConfig => ({
    topic,
    numPartitions,
    replicationFactor,
    configEntries: Object.entries({
      "cleanup.policy": "delete",
      "retention.ms": retentionMs,
      // Only closed segments expire, and by default a quiet one stays open for a week.
      "segment.ms": Math.min(DAY_MS, retentionMs),
      "max.message.bytes": recordLimitOf(settings),
      "min.insync.replicas": Math.max(1, replicationFactor - 1),
      // A broker that recompressed with its own codec would make the records unreadable to kafkajs.
      "compression.type": "producer",
      // With no replica, only the disk stands between an acknowledged record and a power cut.
      ...(replicationFactor === 1 && { "flush.messages": 1 }),
    }).map(([name, value]) => ({ name, value: String(value) })),
  });
  return [
    define(settings.topic, settings.partitions, durationMs(settings.retention)),
    define(changesTopic(settings), settings.partitions, durationMs(settings.retention)),
    define(deadLetterTopic(settings), 1, DEAD_LETTER_RETENTION_MS),
  ];
}

/**
 * Creates what is missing and leaves the rest as its operator set it. Several processes may run this at once. A topic on
 * which a user has no right looks missing to it, so a collector names the `only` one that it needs.
 */
export async function ensureTopics(kafka: Kafka, settings: KafkaSettings, only?: string): Promise<void> {
  const admin = kafka.admin();
  try {
    await admin.connect();
    const existing = await admin.listTopics();
    const { brokers } = await admin.describeCluster();
    const topics = topicsOf(settings, brokers.length).filter(
      ({ topic }) => !existing.includes(topic) && topic === (only ?? topic),
    );
    // Under KRaft a broker learns of a new topic a moment later, which kafkajs's own wait takes for a failure.
    if (!topics.length) return;
    await admin.createTopics({ topics, waitForLeaders: false }).catch((error: unknown) => {
      if (!errorTypeOf(error).endsWith("AUTHORIZATION_FAILED")) throw error;
      const names = topics.map(({ topic }) => topic).join(", ");
      throw new UnavailableError(
        `This Kafka user may neither see nor create ${names}. \`signals doctor\` says what to grant.`,
      );
    });
  } finally {
    await admin.disconnect();
  }
}
