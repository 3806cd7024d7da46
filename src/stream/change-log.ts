/** The topic of changed sessions. A session's key decides its partition, so that one worker hears all about it. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Consumer as KafkaConsumer } from "kafkajs";
import { type Change, type ChangeRecord, decodeChanges, encodeChanges } from "../schemas/changes.js";
import { type Consumer, joinGroup } from "./group.js";
import { createKafka, type StreamOptions, unavailable } from "./kafka.js";
import { createLink } from "./link.js";
import { type Position, positionsOf } from "./offsets.js";
import { createProducer } from "./producer.js";
import { changesGroup, changesTopic, ensureTopics } from "./topics.js";

/** A change is under 250 bytes, and the least limit on a record is 100,000. */
const CHANGES_PER_RECORD = 400;
const FULL_PAUSE_MS = 200;

export interface Hearing {
  /** All the partitions that are this process's now. */
  assigned(positions: Position[]): void;
  isFull(partition: number): boolean;
  /** `isLast` says that the partition held nothing newer. */
  hear(place: { partition: number; offset: number; isLast: boolean }, record: ChangeRecord): void;
}

export interface ChangeLog {
  append(changes: Change[]): Promise<void>;
  /** Puts a flush at the end of every partition, and gives their offsets. */
  markFlush(): Promise<{ partition: number; offset: number }[]>;
  listen(hearing: Hearing): Consumer;
  commit(positions: { partition: number; position: number }[]): Promise<void>;
  close(): Promise<void>;
}

export function createChangeLog(options: StreamOptions): ChangeLog {
  const { settings, log } = options;
  const [topic, groupId] = [changesTopic(settings), changesGroup(settings)];
  const kafka = createKafka(options);
  const producer = createProducer(kafka, settings);
  const admin = createLink(
    () => kafka.admin(),
    () => ensureTopics(kafka, settings),
  );
  const readPositions = (): Promise<Position[]> => admin.use((client) => positionsOf(client, topic, groupId));
  let partitionCount: number | undefined;
  let member: KafkaConsumer | undefined;

  const send = (partition: number, record: ChangeRecord): Promise<number> =>
    producer.send(topic, { partition, value: encodeChanges(record) });

  /** A record from a newer release stops the partition until this worker is upgraded. One that is no record is skipped. */
  function decode(value: Buffer | null): ChangeRecord {
    try {
      return decodeChanges(value?.toString() ?? "");
    } catch (error) {
      if (error instanceof RangeError) throw error;
      log.error({ topic }, "skipped a record that no worker wrote");
      return { changes: [] };
    }
  }

  return {
    async append(changes) {
      if (!changes.length) return;
      partitionCount ??= (await readPositions()).length;
      const byPartition: Change[][] = Array.from({ length: partitionCount }, () => []);
      for (const change of changes)
        byPartition[Number.parseInt(change.key.slice(0, 8), 16) % partitionCount]?.push(change);
      await Promise.all(
        byPartition.map(async (own, partition) => {
          while (own.length) await send(partition, { changes: own.splice(0, CHANGES_PER_RECORD) });
        }),
      );
    },

    async markFlush() {
      const mark = async ({ partition }: Position) => ({
        partition,
        offset: await send(partition, { changes: [], flush: true }),
      });
      return Promise.all((await readPositions()).map(mark));
    },

    listen: (hearing) =>
      joinGroup(kafka, options, {
        groupId,
        topic,
        autoCommit: false,
        async joined(partitions, consumer) {
          member = consumer;
          hearing.assigned((await readPositions()).filter(({ partition }) => partitions.includes(partition)));
        },
        left() {
          member = undefined;
          hearing.assigned([]);
        },
        async handle({ partition, messages, highWatermark }, signal) {
          while (hearing.isFull(partition)) await sleep(FULL_PAUSE_MS, undefined, { signal });
          for (const message of messages) {
            const offset = Number(message.offset);
            hearing.hear({ partition, offset, isLast: offset + 1 >= Number(highWatermark) }, decode(message.value));
          }
        },
      }),

    async commit(positions) {
      if (!positions.length) return;
      const offsets = positions.map(({ partition, position }) => ({ topic, partition, offset: String(position) }));
      await member?.commitOffsets(offsets).catch((error: unknown) => Promise.reject(unavailable(error)));
    },

    close: async () => void (await Promise.all([producer.close(), admin.close()])),
  };
}
