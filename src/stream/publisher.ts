import { messageOf, UnavailableError } from "../schemas/errors.js";
import type { Sink } from "../schemas/records.js";
import { encodeBatch } from "./encode.js";
import { createKafka, errorTypeOf, type StreamOptions } from "./kafka.js";
import { createProducer } from "./producer.js";

/** Past this, a slow broker makes senders wait instead of filling the collector's memory. */
const MAX_UNACKNOWLEDGED_BYTES = 128 * 1024 * 1024;

const LOG_EVERY_MS = 10_000;

export interface Publisher {
  publish: Sink;
  /** For readiness: rejects with `UnavailableError` while Kafka cannot be reached. */
  check(): Promise<void>;
  close(): Promise<void>;
}

/** Connects on first use, so a collector may start before Kafka does. */
export function createPublisher(options: StreamOptions): Publisher {
  const { settings, log } = options;
  const producer = createProducer(createKafka(options), settings, settings.topic);
  let loggedMs = 0;
  let unacknowledgedBytes = 0;

  async function send(value: Buffer): Promise<void> {
    unacknowledgedBytes += value.length;
    try {
      await producer.send(settings.topic, { value });
    } catch (error) {
      if (Math.abs(Date.now() - loggedMs) > LOG_EVERY_MS) {
        loggedMs = Date.now();
        log.error({ cause: messageOf(error) }, "Kafka did not take a record, so exports get 503");
      }
      if (errorTypeOf(error) !== "MESSAGE_TOO_LARGE") throw error;
      const help = "Raise the topic's max.message.bytes, or lower kafka.maxRecordBytes.";
      throw new UnavailableError(`Kafka refused a record of ${value.length} bytes. ${help}`);
    } finally {
      unacknowledgedBytes -= value.length;
    }
  }

  return {
    async publish(batch) {
      if (unacknowledgedBytes > MAX_UNACKNOWLEDGED_BYTES) throw new UnavailableError("Kafka is not keeping up.");
      await Promise.all(encodeBatch(batch, settings.maxRecordBytes).map(send));
      return batch.rejected;
    },
    check: producer.open,
    close: producer.close,
  };
}
