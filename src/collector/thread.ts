/** The collector in a thread of its own, so that a large request delays neither the API nor the detectors. */
import { Worker } from "node:worker_threads";
import type { Config } from "../schemas/config/index.js";
import { InputError, UnavailableError } from "../schemas/errors.js";
import type { Batch, MessageId } from "../schemas/records.js";
import type { ExportRequest } from "./collector.js";
import { TooLargeError } from "./limits.js";

export interface ThreadSettings {
  config: Config;
  redactionKey: string;
}

/** Records travel as JSON, which is several times as fast to read as a structured clone. */
export type ThreadReply =
  | { records: string; messages: Map<MessageId, string> }
  | { limit: string }
  | { badInput: string }
  | { failure: unknown };

export interface CollectorThread {
  /** As `Collector.collect`. It may take over the body's memory. */
  collect(request: ExportRequest): Promise<Batch>;
}

const MAX_HEAP_MIB = 1024;
/** Room for all that a usual request allocates, so that little of it outlives a collection. */
const YOUNG_HEAP_MIB = 96;

export function createCollectorThread(settings: ThreadSettings): CollectorThread {
  const waiting: { resolve(reply: ThreadReply): void; reject(error: unknown): void }[] = [];
  let worker: Worker | undefined;

  function start(): Worker {
    const started = new Worker(new URL("./thread-main.js", import.meta.url), {
      workerData: settings,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MIB, maxYoungGenerationSizeMb: YOUNG_HEAP_MIB },
    });
    started.on("message", (reply: ThreadReply) => {
      waiting.shift()?.resolve(reply);
      if (!waiting.length) started.unref();
    });
    started.on("error", (error: NodeJS.ErrnoException) => {
      worker = undefined;
      // The first is the request that it died on. The others did no wrong.
      const isOutOfMemory = error.code === "ERR_WORKER_OUT_OF_MEMORY";
      waiting.shift()?.reject(isOutOfMemory ? new TooLargeError(`fits in ${MAX_HEAP_MIB} MiB when decoded`) : error);
      for (const other of waiting.splice(0)) other.reject(new UnavailableError("The collector is restarting."));
    });
    started.unref();
    return started;
  }

  worker = start();
  return {
    async collect(request) {
      const { buffer, byteLength } = request.body;
      const reply = await new Promise<ThreadReply>((resolve, reject) => {
        worker ??= start();
        worker.ref();
        // A small buffer shares its memory with others, and is copied.
        worker.postMessage(request, buffer instanceof ArrayBuffer && buffer.byteLength === byteLength ? [buffer] : []);
        waiting.push({ resolve, reject });
      });
      if ("limit" in reply) throw new TooLargeError(reply.limit);
      if ("badInput" in reply) throw new InputError(reply.badInput);
      if ("failure" in reply) throw reply.failure;
      return { ...JSON.parse(reply.records), messages: reply.messages };
    },
  };
}
