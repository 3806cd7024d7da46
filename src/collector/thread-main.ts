/** What runs inside the collector's thread. It answers requests in the order in which they came. */
import { parentPort, workerData } from "node:worker_threads";
import { InputError } from "../schemas/errors.js";
import { createCollector, type ExportRequest } from "./collector.js";
import { TooLargeError } from "./limits.js";
import { createRedactor } from "./redaction/redactor.js";
import type { ThreadReply, ThreadSettings } from "./thread.js";

const { config, redactionKey }: ThreadSettings = workerData;
const collector = createCollector({ config, redactor: createRedactor({ ...config.redaction, key: redactionKey }) });

function answer(request: ExportRequest): ThreadReply {
  try {
    const { messages, ...records } = collector.collect(request);
    return { records: JSON.stringify(records), messages };
  } catch (error) {
    if (error instanceof TooLargeError) return { limit: error.limit };
    return error instanceof InputError ? { badInput: error.message } : { failure: error };
  }
}

parentPort?.on("message", (request: ExportRequest) => parentPort?.postMessage(answer(request)));
