import { randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import type { KafkaMessage, Message } from "kafkajs";
import type { DeadLetter } from "../schemas/api/dead-letters.js";
import type { KafkaSettings } from "../schemas/config/cluster.js";
import type { Batch } from "../schemas/records.js";
import { iso, MINUTE_MS } from "../schemas/time.js";
import { decodeRecord } from "./decode.js";
import { BRIEF_RETRY, createKafka, type StreamOptions, unavailable } from "./kafka.js";
import { createLink } from "./link.js";
import { commitOffsets, type Position, positionsOf, unread } from "./offsets.js";
import { createProducer } from "./producer.js";
import { deadLetterTopic, ensureTopics } from "./topics.js";

const MAX_REASON_LENGTH = 1000;
const TRACE_IDS_SHOWN = 5;
const IDLE_LIMIT_MS = MINUTE_MS;

export function deadLetterOf(
  { value, offset }: KafkaMessage,
  partition: number,
  reason: string,
  { maxRecordBytes }: KafkaSettings,
): Message {
  // A record too large for the dead-letter topic would block its partition for ever. The headers still point to it.
  const fits = !value || value.length <= maxRecordBytes || gzipSync(value, { level: 1 }).length <= maxRecordBytes;
  const headers = { reason: reason.slice(0, MAX_REASON_LENGTH).toWellFormed(), partition: String(partition), offset };
  return { value: fits ? value : null, headers };
}

function readable(message: KafkaMessage): Batch | undefined {
  try {
    return decodeRecord(message.value);
  } catch {
    return undefined;
  }
}

function describe(message: KafkaMessage): DeadLetter {
  const header = (name: string): string => message.headers?.[name]?.toString() ?? "";
  const batch = readable(message);
  return {
    offset: Number(message.offset),
    failedAt: iso(Number(message.timestamp)),
    reason: header("reason"),
    source: { partition: Number(header("partition")) || 0, offset: Number(header("offset")) || 0 },
    bytes: message.value?.length ?? 0,
    spans: batch?.spans.length ?? null,
    traceIds: [...new Set(batch?.spans.map(({ traceId }) => traceId))].slice(0, TRACE_IDS_SHOWN),
  };
}

export interface DeadLetters {
  count(): Promise<number>;
  list(limit: number): Promise<{ total: number; deadLetters: DeadLetter[] }>;
  /** Sends those that are there now back to the main topic. One that fails again becomes a new dead letter. */
  redrive(discardUnreadable: boolean): Promise<{ redriven: number; discarded: number }>;
  close(): Promise<void>;
}

/** The committed offset of the group `<group>.redrive` divides the letters that were dealt with from those waiting. */
export function createDeadLetters(options: StreamOptions): DeadLetters {
  const { settings } = options;
  const kafka = createKafka(options);
  const producer = createProducer(kafka, settings);
  const link = createLink(
    () => kafka.admin(),
    () => ensureTopics(kafka, settings),
  );
  const topic = deadLetterTopic(settings);
  const redriveGroup = `${settings.group}.redrive`;
  const waiting = (): Promise<Position[]> => link.use((admin) => positionsOf(admin, topic, redriveGroup));

  /** Visits the records in the given ranges, or the first `limit` of them. */
  async function read(ranges: Position[], limit: number, visit: (message: KafkaMessage) => unknown): Promise<void> {
    const ends = new Map(ranges.filter(({ next, end }) => next < end).map(({ partition, end }) => [partition, end]));
    if (ends.size === 0) return;
    // A group of its own, which commits nothing: two readers must not share out the partitions.
    const consumer = kafka.consumer({
      groupId: `${settings.group}.read.${randomUUID()}`,
      maxWaitTimeInMs: 100,
      retry: { ...BRIEF_RETRY, retries: 8, restartOnFailure: async () => false },
    });
    let idle: NodeJS.Timeout | undefined;
    let visited = 0;
    try {
      await consumer.connect();
      await consumer.subscribe({ topics: [topic], fromBeginning: true });
      await new Promise<void>((resolve, reject) => {
        idle = setTimeout(() => reject(new Error("the dead letters could not be read in time")), IDLE_LIMIT_MS);
        consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
        const running = consumer.run({
          autoCommit: false,
          async eachMessage({ partition, message }) {
            const offset = Number(message.offset);
            const end = ends.get(partition) ?? 0;
            if (offset >= end || visited >= limit) return;
            idle?.refresh();
            await visit(message);
            if (offset === end - 1) ends.delete(partition);
            if (++visited >= limit || ends.size === 0) resolve();
          },
        });
        running.catch(reject);
        for (const { partition, next } of ranges) consumer.seek({ topic, partition, offset: String(next) });
      });
    } catch (error) {
      throw unavailable(error);
    } finally {
      clearTimeout(idle);
      await consumer.disconnect();
    }
  }

  return {
    count: async () => unread(await waiting()),

    async list(limit) {
      const ranges = await waiting();
      const deadLetters: DeadLetter[] = [];
      await read(ranges, limit, (message) => deadLetters.push(describe(message)));
      return { total: unread(ranges), deadLetters };
    },

    async redrive(discardUnreadable) {
      const ranges = await waiting();
      const done = { redriven: 0, discarded: 0 };
      if (unread(ranges) === 0) return done;
      await read(ranges, Number.POSITIVE_INFINITY, async (message) => {
        const isKept = !discardUnreadable || readable(message);
        if (isKept) await producer.send(settings.topic, { value: message.value });
        done[isKept ? "redriven" : "discarded"]++;
      });
      // After a failure before this line, the next redrive sends some records twice, which changes no count.
      const partitions = ranges.map(({ partition, end }) => ({ partition, offset: String(end) }));
      await commitOffsets(kafka, { groupId: redriveGroup, topic, partitions });
      return done;
    },

    async close() {
      await Promise.all([link.close(), producer.close()]);
    },
  };
}
