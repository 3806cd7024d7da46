import { InputError } from "../schemas/errors.js";

export const MIB = 2 ** 20;

// A request past one of these is refused.
/** What the OTLP specification recommends. It holds after decompression too. */
export const MAX_REQUEST_BYTES = 64 * MIB;
/** SDKs send 512 at a time, and the Collector's batch processor 8,192. */
export const MAX_RECORDS = 100_000;
/** Parsed, each value takes about 50 bytes, however short its text. */
export const MAX_JSON_VALUES = 4_000_000;
export const MAX_DISTINCT_MESSAGES = 200_000;
export const MAX_MESSAGE_REFERENCES = 2_000_000;

// A record past one of these is kept, and marked as cut.
export const MAX_TEXT_CHARS = 4 * MIB;
export const MAX_DEPTH = 32;
export const MAX_VALUES_PER_RECORD = 200_000;
export const MAX_MESSAGES_PER_RECORD = 10_000;

// These are shortened, and end in `CUT_MARK`.
export const MAX_NAME_CHARS = 512;
export const MAX_ATTRIBUTE_CHARS = 8192;
export const MAX_KEPT_ATTRIBUTES = 256;
export const CUT_MARK = "…[cut]";

/** HTTP 413, gRPC RESOURCE_EXHAUSTED. */
export class TooLargeError extends InputError {
  override readonly name: string = "TooLargeError";

  constructor(readonly limit: string) {
    super(`The request holds more than ${limit}. Send smaller batches (OTEL_BSP_MAX_EXPORT_BATCH_SIZE).`);
  }
}
