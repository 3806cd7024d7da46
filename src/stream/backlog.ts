import { setTimeout as sleep } from "node:timers/promises";
import { UnavailableError } from "../schemas/errors.js";
import { durationMs, MINUTE_MS } from "../schemas/time.js";
import { createKafka, type StreamOptions } from "./kafka.js";
import { createLink } from "./link.js";
import { type Position, positionsOf, unread } from "./offsets.js";
import { ensureTopics } from "./topics.js";

const POLL_MS = 100;
/** When there are more samples than this, every other one is dropped. */
const MAX_SAMPLES = 512;

export interface Lag {
  /** Records that collectors have published and no worker has stored yet. */
  records: number;
  /** A lower bound on the age of the oldest of them, from this process's earlier calls. */
  ageMs: number;
  /** Everything accepted before this time is stored. 0 until this process has seen that of some moment. */
  storedThroughMs: number;
}

export interface Backlog {
  /** Resolves once everything published before the call is stored. Rejects when the workers make no progress. */
  drained(): Promise<void>;
  lag(): Promise<Lag>;
  close(): Promise<void>;
}

/** Reads the group's offsets from the broker, so it works in any process. */
export function createBacklog(options: StreamOptions): Backlog {
  const { settings } = options;
  const kafka = createKafka(options);
  const link = createLink(
    () => kafka.admin(),
    () => ensureTopics(kafka, settings),
  );
  const read = (): Promise<Position[]> => link.use((admin) => positionsOf(admin, settings.topic, settings.group));
  // A dead member holds its partitions for one session, and the rebalance may take two more.
  const patienceMs = Math.max(MINUTE_MS, 3 * durationMs(settings.sessionTimeout));
  let samples: { atMs: number; positions: Position[] }[] = [];
  let storedThroughMs = 0;

  return {
    async drained() {
      let target: Position[] | undefined;
      let left = Number.POSITIVE_INFINITY;
      let giveUpAtMs = Date.now() + patienceMs;
      for (; ; await sleep(POLL_MS)) {
        try {
          const positions = await read();
          target ??= positions;
          if (unread(positions, target) < left) giveUpAtMs = Date.now() + patienceMs;
          left = unread(positions, target);
          if (left === 0) return;
        } catch (error) {
          if (Date.now() > giveUpAtMs) throw error;
          continue;
        }
        if (Date.now() > giveUpAtMs) {
          const help = "Check that a process with --role detector runs, and can reach ClickHouse and PostgreSQL.";
          throw new UnavailableError(`${left} Kafka records are waiting, and no worker is storing them. ${help}`);
        }
      }
    },

    async lag() {
      const atMs = Date.now();
      const positions = await read();
      samples.push({ atMs, positions });
      for (; samples[0] && unread(positions, samples[0].positions) === 0; samples.shift()) {
        storedThroughMs = Math.max(storedThroughMs, samples[0].atMs);
      }
      if (samples.length > MAX_SAMPLES) samples = samples.filter((_, index) => index % 2 === 0);
      return { records: unread(positions), ageMs: Math.max(0, atMs - (samples[0]?.atMs ?? atMs)), storedThroughMs };
    },

    close: link.close,
  };
}
