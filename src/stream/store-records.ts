import { setTimeout as sleep } from "node:timers/promises";
import type { KafkaMessage } from "kafkajs";
import type { Logger } from "pino";
import { type Backoff, backoffMs } from "../runtime/backoff.js";
import { messageOf, UnavailableError } from "../schemas/errors.js";
import type { Sink } from "../schemas/records.js";
import { decodeRecord } from "./decode.js";

const RETRY: Backoff = { firstMs: 100, longestMs: 2000 };

type Delivery = Pick<KafkaMessage, "value">;

interface StoreOptions<Message> {
  sink: Sink;
  /** Keeps a record that can never be stored. */
  bury(message: Message, reason: string): Promise<void>;
  /** Ends the retries, which otherwise last as long as the outage. */
  signal: AbortSignal;
  log: Logger;
}

/** Resolves once each record is durable, in the sink or as a dead letter. An outage never makes a dead letter. */
export async function storeRecords<Message extends Delivery>(
  messages: Message[],
  { sink, bury, signal, log }: StoreOptions<Message>,
): Promise<void> {
  const store = async (message: Message): Promise<unknown> => sink(decodeRecord(message.value));

  async function storeAlone(message: Message): Promise<void> {
    try {
      await store(message);
    } catch (error) {
      if (error instanceof UnavailableError) throw error;
      await bury(message, messageOf(error));
    }
  }

  let left = messages;
  for (let failures = 1; ; failures++) {
    // Calls made together share one commit, so one bad record can fail them all. Only a failure alone is final.
    const outcomes = await Promise.allSettled(left.map(store));
    left = left.filter((_, index) => outcomes[index]?.status === "rejected");
    try {
      for (const outcome of outcomes) {
        if (outcome.status === "rejected" && outcome.reason instanceof UnavailableError) throw outcome.reason;
      }
      for (; left[0]; left.shift()) await storeAlone(left[0]);
      return;
    } catch (error) {
      log.warn(
        { records: left.length, cause: messageOf(error).slice(0, 300) },
        "records cannot be stored yet, and stay in Kafka",
      );
    }
    await sleep(backoffMs(failures, RETRY), undefined, { signal });
  }
}
