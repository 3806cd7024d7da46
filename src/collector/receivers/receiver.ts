/** What OTLP/HTTP and OTLP/gRPC share: reading a body within a memory budget, collecting it, and naming a refusal. */

import { finished, type Readable, type Transform } from "node:stream";
import { createUnzip } from "node:zlib";
import type { Logger } from "pino";
import { timed } from "../../runtime/stages.js";
import { AccessError, InputError, messageOf, UnavailableError } from "../../schemas/errors.js";
import type { Batch, Sink } from "../../schemas/records.js";
import { SECOND_MS } from "../../schemas/time.js";
import type { Encoding, ExportRequest } from "../collector.js";
import { MAX_REQUEST_BYTES, MIB, TooLargeError } from "../limits.js";
import { successBody } from "../otlp/replies.js";

/** The decompressed bytes of all requests that are not yet durable. Past it, senders are asked to try again. */
const MAX_BYTES_IN_FLIGHT = 2 * MAX_REQUEST_BYTES;
/** Charged for each request, so that a flood of small ones is bounded too. */
const REQUEST_OVERHEAD_BYTES = 64 * 1024;
/** A stalled upload gives its share of the budget back. Exporters give up after 10 s. */
const UPLOAD_TIMEOUT_MS = 60 * SECOND_MS;

export interface Incoming {
  kind: ExportRequest["kind"] | "metrics";
  encoding: Encoding;
  /** gzip, deflate, or nothing. */
  compression: string | undefined;
  body: Readable;
  /** As the sender declared it. Protobuf that ends between two fields would otherwise pass as whole. */
  length?: number;
}

/** HTTP 415, gRPC UNIMPLEMENTED. */
export class UnsupportedError extends InputError {
  override readonly name: string = "UnsupportedError";
}

export interface Refusal {
  httpStatus: 400 | 401 | 403 | 413 | 415 | 500 | 503;
  grpcCode: number;
  message: string;
}

/** Throws `AccessError` unless this Authorization header may send spans. */
export type Authorize = (authorization: string | undefined) => void;

interface Needs {
  collector: { collect(request: ExportRequest): Batch | Promise<Batch> };
  sink: Sink;
  now(): number;
  log: Logger;
  /** How many exports got each HTTP status. */
  exportStatuses: Map<number, number>;
}

export interface Receiver {
  /** Resolves to the reply's body once the request is durable. */
  receive(incoming: Incoming): Promise<Buffer>;
  refusalOf(error: unknown): Refusal;
}

function decompressorFor(compression: string | undefined): Transform | undefined {
  const name = compression?.trim().toLowerCase() || "identity";
  if (["identity", "none"].includes(name)) return undefined;
  if (["gzip", "x-gzip", "deflate"].includes(name)) return createUnzip({ chunkSize: 256 * 1024 });
  throw new UnsupportedError("This compression is not supported. Use gzip, deflate or none.");
}

const tooManyBytes = (): TooLargeError => new TooLargeError(`${MAX_REQUEST_BYTES / MIB} MiB`);

async function readBody(
  { body, compression, length: declared }: Incoming,
  charge: (bytes: number) => void,
): Promise<Buffer> {
  const unzip = decompressorFor(compression);
  const chunks: Buffer[] = [];
  let length = 0;
  const timer = setTimeout(() => body.destroy(new Error("the upload stalled")), UPLOAD_TIMEOUT_MS);
  try {
    if (unzip) {
      // A body can close with neither an end nor an error. `pipeline` would also destroy it before the reply is sent.
      finished(body, { writable: false }, (error) => error && unzip.destroy(error));
      body.pipe(unzip);
    }
    for await (const chunk of (unzip ?? body).iterator({ destroyOnReturn: false })) {
      length += chunk.length;
      if (length > MAX_REQUEST_BYTES) throw tooManyBytes();
      charge(chunk.length);
      chunks.push(chunk);
    }
    if (!unzip && length !== (declared ?? length)) throw new Error("its length is not the one declared");
    return Buffer.concat(chunks, length);
  } catch (error) {
    if (error instanceof InputError || error instanceof UnavailableError) throw error;
    throw new InputError(`The body could not be ${unzip ? "decompressed" : "read"} (${messageOf(error)}).`);
  } finally {
    clearTimeout(timer);
    if (unzip) body.unpipe(unzip);
    unzip?.destroy();
  }
}

function explain(error: unknown, log: Logger): Refusal {
  const message = messageOf(error);
  if (error instanceof AccessError)
    return { httpStatus: error.status, grpcCode: error.status === 401 ? 16 : 7, message };
  if (error instanceof UnavailableError) return { httpStatus: 503, grpcCode: 14, message };
  if (error instanceof InputError) {
    log.warn({ cause: message }, "refused an export");
    if (error instanceof TooLargeError) return { httpStatus: 413, grpcCode: 8, message };
    if (error instanceof UnsupportedError) return { httpStatus: 415, grpcCode: 12, message };
    return { httpStatus: 400, grpcCode: 3, message };
  }
  log.error({ stack: error instanceof Error ? error.stack?.slice(0, 2000) : message }, "an export failed");
  return { httpStatus: 500, grpcCode: 13, message: "The server failed to answer. Its log has the cause." };
}

export function createReceiver({ collector, sink, now, log, exportStatuses }: Needs): Receiver {
  const tally = (status: number): unknown => exportStatuses.set(status, (exportStatuses.get(status) ?? 0) + 1);
  let bytesInFlight = 0;

  function requireRoom(bytes: number): void {
    if (bytesInFlight + bytes > MAX_BYTES_IN_FLIGHT) throw new UnavailableError("The server is busy. Send it again.");
  }

  return {
    async receive(incoming) {
      const { kind, encoding, length = 0 } = incoming;
      let charged = 0;
      const charge = (bytes: number): void => {
        requireRoom(bytes);
        bytesInFlight += bytes;
        charged += bytes;
      };
      try {
        if (length > MAX_REQUEST_BYTES) throw tooManyBytes();
        // Bytes are charged as they come, so an idle sender holds nothing. One that cannot fit need not start.
        requireRoom(length);
        charge(REQUEST_OVERHEAD_BYTES);
        if (kind === "metrics") {
          await readBody(incoming, charge);
          return successBody("traces", encoding, {});
        }
        const request = { kind, encoding, body: await readBody(incoming, charge), receivedAtMs: now() };
        const batch = await timed("collect", () => collector.collect(request));
        const isEmpty = !(
          batch.spans.length ||
          batch.logs.length ||
          batch.droppedLogs ||
          Object.keys(batch.rejected).length
        );
        const rejected = isEmpty ? {} : await timed("make durable", () => sink(batch));
        tally(200);
        return successBody(kind, encoding, rejected);
      } finally {
        bytesInFlight -= charged;
      }
    },

    refusalOf(error) {
      const refusal = explain(error, log);
      tally(refusal.httpStatus);
      return refusal;
    },
  };
}
