import { setTimeout as sleep } from "node:timers/promises";
import type { Admin, Kafka, SeekEntry } from "kafkajs";
import { backoffMs } from "../runtime/backoff.js";
import { BRIEF_RETRY, errorTypeOf, unavailable } from "./kafka.js";

/** Where a group stands in one partition. The records from `next` up to, but not including, `end` are still to read. */
export interface Position {
  partition: number;
  next: number;
  end: number;
}

const LEADERLESS = ["NOT_LEADER_FOR_PARTITION", "LEADER_NOT_AVAILABLE", "UNKNOWN_TOPIC_OR_PARTITION"];
const LEADER_TRIES = 10;

/** A partition that is new, or is electing a leader, answers after a moment. kafkajs does not wait for that here. */
async function rangesOf(admin: Admin, topic: string): ReturnType<Admin["fetchTopicOffsets"]> {
  for (let tries = 1; ; tries++) {
    try {
      return await admin.fetchTopicOffsets(topic);
    } catch (error) {
      if (tries === LEADER_TRIES || !LEADERLESS.includes(errorTypeOf(error))) throw error;
      await sleep(backoffMs(tries, { firstMs: 100, longestMs: 500 }));
    }
  }
}

export async function positionsOf(admin: Admin, topic: string, groupId: string): Promise<Position[]> {
  const ranges = await rangesOf(admin, topic);
  const [committed] = await admin.fetchOffsets({ groupId, topics: [topic] });
  const offsets = new Map(committed?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
  return ranges.map(({ partition, low, high }) => ({
    partition,
    // A group that never committed is at -1, and one that fell behind retention is below the first record.
    next: Math.max(Number(low), offsets.get(partition) ?? 0),
    end: Number(high),
  }));
}

/** How many of the records that `target` had seen are still unread. By default, of all records. */
export function unread(positions: Position[], target: Position[] = positions): number {
  const next = new Map(positions.map((position) => [position.partition, position.next]));
  return target.reduce((sum, { partition, end }) => sum + Math.max(0, end - (next.get(partition) ?? 0)), 0);
}

interface Commit {
  groupId: string;
  topic: string;
  partitions: SeekEntry[];
}

/** Moves a group that has no members. `admin.setOffsets` would do, but it idles through a five-second fetch. */
export async function commitOffsets(kafka: Kafka, { groupId, topic, partitions }: Commit): Promise<void> {
  const consumer = kafka.consumer({
    groupId,
    maxWaitTimeInMs: 100,
    maxBytes: 1,
    retry: { ...BRIEF_RETRY, retries: 8, restartOnFailure: async () => false },
  });
  let crash: Error | undefined;
  consumer.on(consumer.events.CRASH, ({ payload }) => {
    crash = payload.error;
  });
  try {
    await consumer.connect();
    await consumer.subscribe({ topics: [topic] });
    await consumer.run({ autoCommit: false, eachBatch: async () => {} });
    await consumer.commitOffsets(partitions.map((entry) => ({ topic, ...entry })));
    // A consumer that has crashed ignores the commit without a word.
    if (crash) throw crash;
  } catch (error) {
    throw unavailable(error);
  } finally {
    await consumer.disconnect();
  }
}
