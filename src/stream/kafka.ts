import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { constants, gzip, unzip } from "node:zlib";
import kafkajs, { type Kafka, type KafkaConfig } from "kafkajs";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { readText } from "../runtime/text-file.js";
import { tlsOptions } from "../runtime/tls.js";
import type { KafkaSettings } from "../schemas/config/cluster.js";
import { messageOf, UnavailableError } from "../schemas/errors.js";
import { SECOND_MS } from "../schemas/time.js";

export interface StreamOptions {
  settings: KafkaSettings;
  log: Logger;
}

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests(): void;
}

// kafkajs 2.2.4 (pinned) polls the empty queue of every connection each millisecond, with a negative delay that
// newer Node versions warn about. Whatever fills the queue schedules a check itself.
const requestQueue: RequestQueue = createRequire(import.meta.url)("kafkajs/src/network/requestQueue").prototype;
const scheduleCheck = requestQueue.scheduleCheckPendingRequests;
requestQueue.scheduleCheckPendingRequests = function (this: RequestQueue): void {
  if (this.pending.length) scheduleCheck.call(this);
};

// The only codec built in, here at its cheapest level: collectors run out of processor before they run out of network.
kafkajs.CompressionCodecs[kafkajs.CompressionTypes.GZIP] = () => ({
  compress: ({ buffer }: { buffer: Buffer }) => promisify(gzip)(buffer, { level: constants.Z_BEST_SPEED }),
  decompress: promisify(unzip),
});

export const REQUEST_TIMEOUT_MS = 8 * SECOND_MS;
/** Enough to replace a dropped connection. An outage is for the caller, who knows how long it can wait. */
export const BRIEF_RETRY = { retries: 2, initialRetryTime: 100, maxRetryTime: 500 };

/** Connections open in bursts, and no token expires this soon after it is made. */
const TOKEN_REUSE_MS = 10 * SECOND_MS;

function saslOf({ sasl }: KafkaSettings): KafkaConfig["sasl"] {
  // kafkajs types each mechanism as a separate object, though these three have the same fields.
  if (sasl?.mechanism !== "oauthbearer") return sasl as KafkaConfig["sasl"];
  const { tokenFile, tokenCommand: [program = "", ...words] = [] } = sasl;
  const read = async (): Promise<string> =>
    tokenFile
      ? readText(tokenFile)
      : (await promisify(execFile)(program, words, { timeout: REQUEST_TIMEOUT_MS })).stdout;
  const tokens = new LRUCache<string, string>({ max: 1, ttl: TOKEN_REUSE_MS, fetchMethod: read });
  return {
    mechanism: sasl.mechanism,
    oauthBearerProvider: async () => ({ value: (await tokens.forceFetch("")).trim() }),
  };
}

/** `onError` hears of the errors that the client swallows, too. */
export function createKafka({ settings, log }: StreamOptions, onError?: (message: string) => void): Kafka {
  return new kafkajs.Kafka({
    clientId: "signals",
    brokers: settings.brokers,
    ssl: tlsOptions(settings.tls),
    sasl: saslOf(settings),
    connectionTimeout: 5 * SECOND_MS,
    requestTimeout: REQUEST_TIMEOUT_MS,
    retry: BRIEF_RETRY,
    // It reports each retry and each routine rebalance as an error. Those that matter reach us as exceptions.
    logLevel: kafkajs.logLevel.WARN,
    logCreator: () => (entry) => {
      log.debug({ error: entry.log.error }, `kafkajs: ${entry.log.message}`);
      onError?.(String(entry.log.error));
    },
  });
}

/** The Kafka error code's name, such as MESSAGE_TOO_LARGE, from under any wrapping. */
export function errorTypeOf(error: unknown): string {
  if (!(error instanceof Error)) return "";
  if ("errors" in error && Array.isArray(error.errors)) return errorTypeOf(error.errors[0]);
  return "type" in error ? String(error.type) : errorTypeOf(error.cause);
}

export function unavailable(error: unknown): UnavailableError {
  if (error instanceof UnavailableError) return error;
  return new UnavailableError(`Kafka is not available: ${messageOf(error)}`, { cause: error });
}

/** Stops waiting, without stopping the work: kafkajs can cancel nothing. */
export function within<Result>(timeoutMs: number, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(unavailable(`no answer in ${timeoutMs / SECOND_MS} s`)), timeoutMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
